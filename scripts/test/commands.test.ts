import { expect, test } from "vitest";
import { planFor } from "../commands.js";
import { type Machine, thisMachine } from "../machine.js";

const LINUX: Machine = { ...thisMachine(), env: {}, platform: "linux", isRoot: true, hasDocker: false };
const EXTERNAL = { env: { NIGHTJAR_DATABASE_URL: "postgresql://db.test/nightjar" } };

test.each<[string, Partial<Machine>, string]>([
  ["up", {}, "node postgres git bubblewrap setpriv"],
  ["up", { hasDocker: true }, "node postgres git"],
  [
    "up",
    { hasDocker: true, env: { NIGHTJAR_SANDBOX: "bubblewrap" } },
    "node postgres git bubblewrap setpriv",
  ],
  ["up --local-model=small", { platform: "darwin" }, "node postgres git llama"],
  ["up --help", {}, "node"],
  ["api", EXTERNAL, "node git"],
  ["worker", EXTERNAL, "node git bubblewrap setpriv"],
  ["reset-password admin@example.com", {}, "node postgres"],
  ["backup file", EXTERNAL, "node postgres"],
])("`nightjar %s` on %o needs %s", (args, machine, needed) => {
  expect(planFor("nightjar", args.split(" "), { ...LINUX, ...machine }).needed.join(" ")).toBe(needed);
});

test("CI needs every program that is optional elsewhere", () => {
  const { needed, optional = [] } = planFor("test", [], LINUX);
  expect(optional).toEqual(expect.arrayContaining(["redis", "chromium", "docker"]));
  expect(planFor("test", [], { ...LINUX, env: { CI: "true" } }).needed).toEqual([...needed, ...optional]);
});
