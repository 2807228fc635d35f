import { Mode } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Action } from "../src/index.ts";
import { file, type Permissions, policyOf, shell } from "./support.ts";

const MODES = ["default", "acceptEdits", "dontAsk"] as const;
const MCP_CALL: Action = { kind: "other", tool: "mcp__db__query" };
const FETCH: Action = { kind: "fetch", tool: "WebFetch", host: "docs.test", port: 443 };

const TABLE: [string, Action, Permissions, string][] = [
  ["a read", file("Read", "a.ts"), {}, "allow allow allow"],
  ["an edit", file("Edit", "a.ts"), {}, "ask allow deny"],
  ["an allowed edit", file("Edit", "a.ts"), { allow: ["Edit(*.ts)"] }, "allow allow allow"],
  ["an edit under an ask rule", file("Edit", "a.ts"), { ask: ["Edit(*.ts)"] }, "ask ask deny"],
  ["an edit of a protected path", file("Edit", ".git/config"), { allow: ["Edit"] }, "ask ask deny"],
  ["a read-only command", shell("git status"), {}, "allow allow allow"],
  ["another command", shell("make"), {}, "ask allow deny"],
  ["an allowed command", shell("make"), { allow: ["Bash(make)"] }, "allow allow allow"],
  ["a read-only command under an ask rule", shell("ls"), { ask: ["Bash(ls)"] }, "ask ask deny"],
  ["ask against allow", shell("make"), { ask: ["Bash(make)"], allow: ["Bash(make)"] }, "ask ask deny"],
  ["deny against ask", shell("make"), { deny: ["Bash(make)"], ask: ["Bash(make)"] }, "deny deny deny"],
  ["a fetch under an ask rule", FETCH, { ask: ["WebFetch"] }, "ask ask deny"],
  ["an MCP tool", MCP_CALL, {}, "ask ask deny"],
  ["the to-do list", { kind: "other", tool: "TodoWrite" }, {}, "allow allow allow"],
  ["a question", { kind: "other", tool: "AskUserQuestion" }, {}, "allow allow deny"],
];

test("the table covers every mode", () => expect(new Set(Mode.options)).toEqual(new Set(MODES)));

test.each(TABLE)("%s, in default, acceptEdits and dontAsk", async (_, action, permissions, decisions) => {
  const policy = await policyOf(permissions);
  expect(MODES.map((mode) => policy.judge(action, mode).decision).join(" ")).toBe(decisions);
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
const strictness = (decision: string): number => ["allow", "ask", "deny"].indexOf(decision);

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
