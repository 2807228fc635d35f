import { Mode } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type Action, createPolicy, layersOf } from "../src/index.ts";
import { file, layered, type Permissions, policyOf, shell } from "./support.ts";

const MODES = ["plan", "default", "acceptEdits", "auto", "dontAsk", "bypassPermissions"] as const;
const MCP_CALL: Action = { kind: "other", tool: "mcp__db__query" };
const FETCH: Action = { kind: "fetch", tool: "WebFetch", host: "docs.test", port: 443 };

const SEARCH: Action = { kind: "other", tool: "WebSearch" };
const memory = (subject: string): Action => ({ kind: "other", tool: "Memory", subject });
const EDIT = file("Edit", "a.ts");
const MAKE = shell("make");
const NO_MAKE = { deny: ["Bash(make *)"] };

const TABLE: [string, Action, Permissions, string][] = [
  ["a read", file("Read", "a.ts"), {}, "allow allow allow allow allow allow"],
  ["a read under an ask rule", file("Read", "a.ts"), { ask: ["Read(a.ts)"] }, "ask ask ask ask deny ask"],
  ["an edit", EDIT, {}, "deny ask allow allow deny allow"],
  ["an edit under /tmp", file("Edit", "/tmp/a"), {}, "deny allow allow allow allow allow"],
  ["an allowed edit", EDIT, { allow: ["Edit(*.ts)"] }, "deny allow allow allow allow allow"],
  ["an edit under an ask rule", EDIT, { ask: ["Edit(*.ts)"] }, "deny ask ask ask deny ask"],
  ["a protected edit", file("Edit", ".git/config"), { allow: ["Edit"] }, "deny ask ask classify deny allow"],
  ["a protected redirect", shell("ls > .npmrc"), {}, "deny ask ask classify deny allow"],
  ["what may be a protected write", shell("f=.npmrc; ls > $f"), {}, "deny ask ask classify deny allow"],
  ["a critical removal", shell("rm -rf .git ~"), {}, "deny ask ask classify deny ask"],
  ["a read-only command", shell("git status 2>/dev/null"), {}, "allow allow allow allow allow allow"],
  ["an allowed redirect", shell("ls > a"), { allow: ["Edit"] }, "deny allow allow allow allow allow"],
  ["another command", MAKE, {}, "deny ask allow allow deny allow"],
  ["an allowed command", MAKE, { allow: ["Bash(make)"] }, "deny allow allow allow allow allow"],
  ["what cannot be parsed", shell("ls 'a"), { allow: ["Bash"] }, "deny ask allow allow deny allow"],
  ["what may hide a denied command", shell("$x"), NO_MAKE, "deny ask ask ask deny ask"],
  ["the same with a protected write", shell("$x > .npmrc"), NO_MAKE, "deny ask ask ask deny ask"],
  ["a read-only command under an ask rule", shell("ls"), { ask: ["Bash(ls)"] }, "ask ask ask ask deny ask"],
  ["ask against allow", MAKE, { ask: ["Bash(make)"], allow: ["Bash(make)"] }, "deny ask ask ask deny ask"],
  ["deny against ask", MAKE, { ...NO_MAKE, ask: ["Bash(make)"] }, "deny deny deny deny deny deny"],
  ["a fetch under an ask rule", FETCH, { ask: ["WebFetch"] }, "ask ask ask ask deny ask"],
  ["an MCP tool", MCP_CALL, {}, "ask ask ask classify deny allow"],
  ["an MCP tool under an ask rule", MCP_CALL, { ask: ["mcp__db"] }, "ask ask ask ask deny ask"],
  ["a search", SEARCH, {}, "allow ask allow allow deny allow"],
  ["an allowed search", SEARCH, { allow: ["WebSearch"] }, "allow allow allow allow allow allow"],
  ["a note for memory", memory("add"), { allow: ["Memory"] }, "deny allow allow allow allow allow"],
  ["a look at memory", memory("read"), {}, "allow allow allow allow allow allow"],
  ["a plan", { kind: "other", tool: "ExitPlanMode" }, {}, "allow allow allow allow allow allow"],
  ["the to-do list", { kind: "other", tool: "TodoWrite" }, {}, "allow allow allow allow allow allow"],
  ["a question", { kind: "other", tool: "AskUserQuestion" }, {}, "allow allow allow allow deny allow"],
];

test("the table covers every mode", () => expect(new Set(Mode.options)).toEqual(new Set(MODES)));

test.each(TABLE)("%s, in each mode", async (_, action, permissions, decisions) => {
  const policy = await policyOf(permissions);
  expect(MODES.map((mode) => policy.judge(action, mode).decision).join(" ")).toBe(decisions);
});

test.each([EDIT, MAKE, shell("ls > a")])("plan mode points to the way out (%#)", async (action) => {
  expect((await policyOf()).judge(action, "plan").reason).toContain("ExitPlanMode");
});

test.each(["server", "repo", "task", "files"])(
  "a lock in the %s layer turns a mode into acceptEdits",
  async (name) => {
    for (const [mode, lock] of [
      ["auto", "disableAutoMode"],
      ["bypassPermissions", "disableBypassPermissionsMode"],
    ] as const) {
      const policy = await layered({ [name]: { permissions: { [lock]: "disable" } } });
      expect(MODES.map(policy.modeInForce)).toEqual(
        MODES.map((each) => (each === mode ? "acceptEdits" : each)),
      );
      expect(policy.judge(MCP_CALL, mode).decision).toBe("ask");
    }
  },
);

test("bypassPermissions is off until an admin allows it", async () => {
  const server = { settings: {}, allowBypass: false, classifierModel: null };
  expect((await createPolicy(layersOf({ server }))).modeInForce("bypassPermissions")).toBe("acceptEdits");
});

test("a judgement carries the rule that decided it, as written, and its layer", async () => {
  const policy = await layered({
    repo: { permissions: { allow: ["Bash(make:*)", "Edit(*.ts)"] } },
    task: { permissions: { ask: ["Write(/docs/**)"] } },
    files: { permissions: { deny: ["Bash(curl *)"] } },
  });
  const calls = [MAKE, EDIT, file("Edit", "docs/a"), file("Read", ".env"), shell("$x"), shell("ls"), SEARCH];
  expect(calls.map((call) => policy.judge(call, "default").rule)).toEqual([
    { text: "Bash(make:*)", layer: "repo" },
    { text: "Edit(*.ts)", layer: "repo" },
    { text: "Write(/docs/**)", layer: "task" },
    { text: "Read(.env*)", layer: "server" },
    { text: "Bash(curl *)", layer: "files" },
    undefined,
    undefined,
  ]);
  expect(policy.judge(SEARCH, "default").rules).toEqual(["WebSearch"]);
});

const RULES = [
  ...["Bash", "Bash(make *)", "Bash(ls *)", "Bash(git *)", "Edit", "Edit(*.ts)", "Edit(/src/**)"],
  ...["Read(a.ts)", "Read(/src/**)", "WebFetch(domain:docs.test)", "mcp__db"],
];
const rules = fc.subarray(RULES, { maxLength: 3 });
const permissions = fc.record({ allow: rules, ask: rules, deny: rules });
const action = fc.constantFrom(
  ...TABLE.map(([, each]) => each),
  ...["ls > a.ts", "cat src/* | make -f -", "make $target", "cd src && rm a.ts", "$run"].map((line) =>
    shell(line),
  ),
);
const strictness = (decision: string): number => ["allow", "classify", "ask", "deny"].indexOf(decision);

test("dontAsk refuses exactly what default would ask about or refuse", async () => {
  const property = fc.asyncProperty(permissions, action, async (given, call) => {
    fc.pre(call.tool !== "AskUserQuestion");
    const policy = await policyOf(given);
    const expected = policy.judge(call, "default").decision === "allow" ? "allow" : "deny";
    expect(policy.judge(call, "dontAsk").decision).toBe(expected);
  });
  await fc.assert(property, { seed: 7470, numRuns: 300 });
});

test("one more deny or ask rule never loosens a judgement", async () => {
  const addition = fc.tuple(fc.constantFrom("deny", "ask"), fc.constantFrom(...RULES));
  const mode = fc.constantFrom(...MODES);
  const property = fc.asyncProperty(
    permissions,
    addition,
    action,
    mode,
    async (given, [list, rule], call, how) => {
      const before = (await policyOf(given)).judge(call, how);
      const after = (await policyOf({ ...given, [list]: [rule, ...given[list]] })).judge(call, how);
      expect(strictness(after.decision)).toBeGreaterThanOrEqual(strictness(before.decision));
    },
  );
  await fc.assert(property, { seed: 7470, numRuns: 500 });
});
