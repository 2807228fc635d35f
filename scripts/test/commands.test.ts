import { expect, test } from "vitest";
import { planFor } from "../commands.js";
import { type Machine, thisMachine } from "../machine.js";

const LINUX: Machine = {
  ...thisMachine(),
  env: {},
  platform: "linux",
  arch: "x64",
  isRoot: true,
  hasDocker: false,
};
const EXTERNAL = { env: { NIGHTJAR_DATABASE_URL: "postgresql://db.test/nightjar" } };
const MICROVM = { env: { NIGHTJAR_SANDBOX: "microvm" } };

test.each<[string, Partial<Machine>, string]>([
  ["up", {}, "node postgres git bubblewrap setpriv"],
  ["up", { hasDocker: true }, "node postgres git"],
  [
    "up",
    { hasDocker: true, env: { NIGHTJAR_SANDBOX: "bubblewrap" } },
    "node postgres git bubblewrap setpriv",
  ],
  ["up --local-model=small", { platform: "darwin" }, "node postgres git llama"],
  ["up", MICROVM, "node postgres git qemu mke2fs setpriv"],
  ["up", { ...MICROVM, arch: "arm64" }, "node postgres git"],
  ["build-microvm", {}, "node qemu mke2fs setpriv"],
  ["doctor", MICROVM, "node"],
  ["up --help", {}, "node"],
  ["api", EXTERNAL, "node git"],
  ["worker", EXTERNAL, "node git bubblewrap setpriv"],
  ["reset-password admin@example.com", {}, "node postgres"],
  ["backup file", EXTERNAL, "node postgres"],
  ["ls", {}, "node"],
  ["run prompt", {}, "node git"],
  ["run --local prompt", EXTERNAL, "node postgres git bubblewrap setpriv"],
  ["run --local-model=small prompt", { hasDocker: true }, "node postgres git llama"],
])("`nightjar %s` on %o needs %s", (args, machine, needed) => {
  expect(planFor("nightjar", args.split(" "), { ...LINUX, ...machine }).needed.join(" ")).toBe(needed);
});

test("the doctor gets the guest, and runs even where its driver's programs cannot be had", () => {
  expect(planFor("nightjar", ["doctor"], { ...LINUX, ...MICROVM })).toMatchObject({
    optional: expect.arrayContaining(["qemu"]),
    build: ["@nightjar/guest"],
  });
});

test("CI needs every program that is optional elsewhere", () => {
  const { needed, optional = [] } = planFor("test", [], LINUX);
  expect(optional).toEqual(expect.arrayContaining(["redis", "chromium", "docker", "runsc", "qemu", "maven"]));
  expect(planFor("test", [], { ...LINUX, env: { CI: "true" } }).needed).toEqual([...needed, ...optional]);
});
