import { createPolicy } from "@nightjar/policy";
import type { RepoSettings } from "@nightjar/protocol";
import type { Confinement } from "@nightjar/sandbox";
import { MAX_CONFINED_PATHS } from "@nightjar/sandbox/confinement";
import { startTestSandbox, type TestSandbox } from "@nightjar/testing/sandbox";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { noticesOf } from "../src/task/confinement/notices.ts";
import { planConfinement } from "../src/task/confinement/plan.ts";

const LAY_OUT = String.raw`
  mkdir -p .git docs/api src/gen lib node_modules/a many odd ~/real
  touch .git/HEAD README.md docs/a.md docs/api/b.txt src/main.js lib/util.js node_modules/a/x.js ~/real/key
  touch odd/$'\xff.bin' odd/$'a\nb.bin' deploy.sh
  ln -s ../README.md docs/link; ln -s real ~/linked
  cd many; seq ${MAX_CONFINED_PATHS} | sed 's/$/.dat/' | xargs touch; touch keep`;

let sandbox: TestSandbox;
beforeAll(async () => {
  sandbox = await startTestSandbox();
  expect((await sandbox.shell({ command: LAY_OUT, cwd: "/workspace", timeoutMs: 60_000 })).output).toBe("");
});
afterAll(() => sandbox.dispose());

const plan = async (
  permissions: RepoSettings["permissions"],
  held: Partial<Confinement> = {},
  variables = {},
) =>
  planConfinement(
    { sandbox, confinement: { readOnly: [], masked: [], ...held }, variables },
    await createPolicy([{ name: "repo", settings: { permissions }, mayLoosen: true }]),
  );
const inWorkspace = (names: string) => names.split(" ").map((name) => `/workspace/${name}`);

test.each<[RepoSettings["permissions"], string]>([
  [{ deny: ["Edit(docs/**)"] }, "docs"],
  [{ deny: ["Edit(*.md)"] }, "README.md docs/a.md"],
  [{ deny: ["Edit(/lib/*.js)", "Edit(node_modules/**)"] }, "lib/util.js node_modules"],
  [{ deny: ["Edit(**)"] }, "README.md deploy.sh docs lib many node_modules odd src"],
  [
    { fileAccess: { write: ["/src", "/docs/api"] } },
    "README.md deploy.sh docs/a.md lib many node_modules odd",
  ],
  // It must be possible to make lib/new.
  [
    { fileAccess: { write: ["/lib/new", "/docs", "/src"] } },
    "README.md deploy.sh lib/util.js many node_modules odd",
  ],
])("%j makes read-only: %s", async (permissions, readOnly) => {
  const { confinement } = await plan(permissions);
  const planned = confinement.readOnly.filter((path) => path.startsWith("/workspace"));
  expect([planned, confinement.masked]).toEqual([inWorkspace(readOnly), []]);
});

test("a folder stays open to new files of a kind that a list allows", async () => {
  const { confinement } = await plan({ fileAccess: { write: ["*.md", "/many"] } });
  expect(confinement.readOnly).toContain("/workspace/lib/util.js");
});

test("a denied folder that is a link is masked where it really is", async () => {
  const { confinement } = await plan({ deny: ["Read(~/linked/**)", "Read(~/missing/**)"] });
  expect(confinement).toEqual({ readOnly: [], masked: ["/home/agent/real"] });
});

test("what cannot be confined is named", async () => {
  const found = await plan({
    deny: ["Read(*.bin)", "Edit(*.dat)", "Bash(./deploy.sh *)", "Bash(rm *)", "Bash(reboot *)"],
  });
  expect(found.confinement.masked).toEqual(["/workspace/odd/a\nb.bin"]);
  expect(found.confinement.readOnly).toHaveLength(MAX_CONFINED_PATHS - 4);
  const warnings = (confines: boolean) =>
    noticesOf(found, { name: "docker", confines }).flatMap(({ level, message }) =>
      level === "warning" ? message : [],
    );
  const programs = expect.stringContaining("Scripts can still run ./deploy.sh, rm:");
  expect(warnings(true)).toEqual([
    programs,
    expect.stringContaining("still reach /workspace/odd/\uFFFD.bin, /workspace/many/"),
  ]);
  expect(warnings(false)).toEqual([expect.stringContaining("cannot keep scripts from"), programs]);
});

async function changeForTest(command: string, undo: string) {
  const run = (command: string) => sandbox.shell({ command, cwd: "/workspace", timeoutMs: 60_000 });
  onTestFinished(async () => void (await run(undo)));
  expect((await run(command)).output).toBe("");
}

test("many new files do not push out a mount that the sandbox has", async () => {
  const permissions = { deny: ["Read(*.dat)", "Edit(/src/main.js)"] };
  const readOnly = inWorkspace("src/main.js");
  expect((await plan(permissions)).confinement.readOnly).toEqual([]);
  const { confinement } = await plan(permissions, { readOnly });
  expect(confinement.readOnly).toEqual(readOnly);
  expect((await plan(permissions, confinement)).confinement).toEqual(confinement);
  expect((await plan({}, confinement)).confinement).toEqual({ readOnly: [], masked: [] });
});

test("a masked program stays so when it gets the name of one that is needed", async () => {
  const permissions = { deny: ["Bash(curl *)"] };
  const { confinement } = await plan(permissions);
  expect(confinement.masked).toContainEqual(expect.stringMatching(/curl$/));
  await changeForTest(
    'mkdir -p ~/.local/bin; ln -s "$(command -v curl)" ~/.local/bin/cat',
    "rm -r ~/.local/bin",
  );
  expect((await plan(permissions)).sparedPrograms).toEqual(["curl"]);
  expect((await plan(permissions, confinement)).confinement).toEqual(confinement);
});

test("a very deep tree is left out, which is said, and lifts no mount", async () => {
  await changeForTest("deep=$(printf 'd/%.0s' {1..100}); mkdir -p $deep; touch $deep/a.key", "rm -r d");
  const held = { readOnly: inWorkspace("unlisted"), masked: [] };
  expect(await plan({ deny: ["Read(*.key)"] }, held)).toMatchObject({ isCut: true, confinement: held });
});

test("a denied program is masked in a folder that only the repo's PATH has", async () => {
  const { confinement } = await plan({ deny: ["Bash(key *)"] }, {}, { PATH: "/home/agent/real:/usr/bin" });
  expect(confinement.masked).toEqual(["/home/agent/real/key"]);
});
