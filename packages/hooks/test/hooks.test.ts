import { HookEffect, HookEntry, HookPoint, readHooks } from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  argvFor,
  commandResult,
  type Hook,
  headersFor,
  httpResult,
  inWaves,
  Matchers,
  mergeEffects,
  promptFor,
  promptResult,
  timeoutMsOf,
} from "../src/index.ts";

const SEEDED = { seed: 8, numRuns: 200 };
const VALUE = fc.jsonValue({ maxDepth: 1 });
const source = { file: ".claude/settings.json" };
const command = { type: "command", command: "./gate.sh" } as const;
const http = { type: "http", url: "https://gate.example.test/" } as const;

function hook(event: HookPoint, more: Partial<Hook> = {}): Hook {
  return {
    event,
    matcher: "",
    handler: command,
    label: "gate",
    source,
    mayLoosen: true,
    failureBlocks: false,
    ...more,
  };
}
const specific = (fields: object) => JSON.stringify({ hookSpecificOutput: fields });

describe("entries", () => {
  test("loose ones load as clean ones do", () => {
    const clean = { Stop: [{ matcher: "Edit|Write", hooks: [{ ...command, timeout: 5 }] }] };
    const loose = {
      Stop: { matcher: ["Edit", "Write"], hooks: { command: "./gate.sh", timeout: "5", if: null } },
    };
    expect(readHooks(loose, source)).toEqual(readHooks(clean, source));
    expect(readHooks(clean, source).hooks).toEqual([
      { event: "Stop", matcher: "Edit|Write", handler: { ...command, timeout: 5 }, source },
    ]);
  });

  test("each that is skipped says why, and hides no other", () => {
    const bad = [
      { type: "agent" },
      { type: "command" },
      { type: "http", url: "ftp://x" },
      { ...command, shell: "powershell" },
    ];
    const { hooks, skipped } = readHooks(
      { Notification: [], PreToolUse: [{ matcher: "(", hooks: [command] }, { hooks: [...bad, command] }] },
      source,
    );
    expect(hooks).toHaveLength(1);
    expect(skipped.map(({ reason }) => reason)).toEqual([
      "Nightjar has no Notification event.",
      "Its `matcher` is neither a list of names nor a regular expression.",
      'Hooks of type "agent" are not supported: use command, http or prompt.',
      "Its `command` is missing, or is not text.",
      "Its `url` must start with https:// or http://.",
      "Its `shell` must be bash, since sandboxes run Linux.",
    ]);
  });

  test("fields that nothing reads are named, and their hook loads", () => {
    const Stop = [
      { timeout: 5, hooks: [{ ...command, once: true, asyncRewake: true }] },
      { ...http, matcher: "", args: [] },
    ];
    const { hooks, skipped } = readHooks({ Stop }, source);
    expect(hooks.map(({ handler }) => handler)).toEqual([{ ...command, async: true }, http]);
    expect(skipped.map(({ name }) => name)).toEqual(["Stop: once", "Stop: timeout", "Stop: args"]);
  });

  test("any JSON gives valid entries or reasons", () => {
    const fields = fc.dictionary(fc.constantFrom("type", "command", "timeout", "args", "async"), VALUE);
    const handler = fields.map((more) => ({ ...command, ...more }));
    const group = fc.oneof(VALUE, fc.record({ matcher: VALUE, hooks: fc.array(handler, { maxLength: 3 }) }));
    fc.assert(
      fc.property(fc.array(group, { maxLength: 3 }), (Stop) => {
        for (const entry of readHooks({ Stop }, source).hooks) HookEntry.parse(entry);
      }),
      SEEDED,
    );
  });
});

test.each([
  ["", "Bash", true],
  ["*", "Bash", true],
  ["Edit|Write", "Write", true],
  ["Edit, Write", "Edit", true],
  ["Write", "TodoWrite", false],
  ["Task", "Agent", true],
  ["mcp__db", "mcp__db__query", false],
  ["mcp__db__.*", "mcp__db__query", true],
  ["^Bash$", "BashOutput", false],
  ["Bash", null, true],
  ["(a+)+$", `${"a".repeat(60)}!`, true],
])("the matcher %j on %j gives %j", (matcher, subject, expected) => {
  expect(new Matchers().matches(matcher, subject)).toBe(expected);
});

test.each<[HookPoint, number, string, string, string, HookEffect]>([
  ["PreToolUse", 0, "plain", "", "ok", {}],
  ["SessionStart", 0, "plain\r\n", "", "ok", { text: "plain" }],
  ["UserPromptSubmit", 0, "{not JSON", "", "ok", { text: "{not JSON" }],
  ["PreToolUse", 0, "{not JSON", "", "failed", {}],
  ["PreToolUse", 1, "", "broke", "failed", {}],
  [
    "PreToolUse",
    2,
    specific({ permissionDecision: "allow" }),
    "no",
    "blocked",
    { decision: "deny", reason: "no" },
  ],
  ["PreToolUse", 1, '{"decision":"block","reason":"no"}', "", "blocked", { decision: "deny", reason: "no" }],
  ["PreToolUse", 0, '{"decision":"approve"}', "", "ok", { decision: "allow" }],
  ["PreToolUse", 0, specific({ permissionDecision: "defer" }), "", "ok", { decision: "ask" }],
  ["PreToolUse", 0, specific({ permissionDecision: "maybe" }), "", "failed", {}],
  ["PreToolUse", 0, specific({ updatedInput: { command: "ls" } }), "", "ok", { input: '{"command":"ls"}' }],
  ["PreToolUse", 0, specific({ hookEventName: "Stop" }), "", "failed", {}],
  ["PermissionRequest", 2, "", "no", "failed", {}],
  [
    "PermissionRequest",
    0,
    specific({ decision: { behavior: "deny", message: "no", interrupt: true } }),
    "",
    "blocked",
    { decision: "deny", reason: "no", stop: "no" },
  ],
  ["PostToolUse", 0, specific({ updatedToolOutput: { stdout: "less" } }), "", "ok", { output: "less" }],
  ["PostToolUse", 0, specific({ additionalContext: "mind" }), "", "ok", { text: "mind" }],
  [
    "Stop",
    0,
    '{"continue":false,"stopReason":"enough","systemMessage":"hi"}',
    "",
    "ok",
    { stop: "enough", message: "hi" },
  ],
  ["PostToolUse", 0, specific({ updatedToolOutput: "" }), "", "ok", { output: "A hook removed the result." }],
  ["PostToolUseFailure", 0, specific({ updatedToolOutput: "less" }), "", "ok", { output: "less" }],
  ["Stop", 0, '{"decision":null}', "", "ok", {}],
  ["SessionEnd", 2, "", "untidy", "failed", { message: "untidy" }],
])("at %s, exit code %d with %j", (event, exitCode, stdout, stderr, outcome, effect) => {
  const result = commandResult(hook(event), exitCode, stdout, stderr);
  expect([result.outcome, result.effect]).toEqual([outcome, effect]);
});

test("no output lets an untrusted repo allow, undoes exit code 2, or passes a hook that must hold and broke", () => {
  const allowing = [
    '{"decision":"approve"}',
    specific({ permissionDecision: "allow", decision: { behavior: "allow" } }),
  ];
  const stdout = fc.oneof(fc.string(), fc.json(), fc.constantFrom(...allowing));
  fc.assert(
    fc.property(fc.constantFrom(...HookPoint.options), fc.nat(3), stdout, (event, exitCode, printed) => {
      const { effect } = commandResult(hook(event, { mayLoosen: false }), exitCode, printed, "");
      expect(HookEffect.parse(effect).decision).not.toBe("allow");
      expect(commandResult(hook("PreToolUse"), 2, printed, "").effect.decision).toBe("deny");
      const strict = hook("PreToolUse", { failureBlocks: true });
      expect(commandResult(strict, exitCode + 1, printed, "").effect.decision).toBe("deny");
    }),
    SEEDED,
  );
});

test("only a 2xx answer blocks, unless the hook must hold", () => {
  const decisions = (of: Hook) =>
    [
      httpResult(of, 204, ""),
      httpResult(of, 403, '{"decision":"block"}'),
      httpResult(of, 200, "<html>"),
      promptResult(of, "Fine"),
    ].map(({ effect }) => effect.decision);
  expect(decisions(hook("PreToolUse"))).toEqual([undefined, undefined, undefined, undefined]);
  expect(decisions(hook("PreToolUse", { failureBlocks: true }))).toEqual([undefined, "deny", "deny", "deny"]);
  expect(promptResult(hook("Stop"), '```json\n{"ok":false,"reason":"no"}\n```').effect).toEqual({
    decision: "deny",
    reason: "no",
  });
});

test("the strongest decision wins, in any order", () => {
  const effects: HookEffect[] = [{ decision: "allow", reason: "a" }, { decision: "ask", reason: "b" }, {}];
  expect(mergeEffects(effects, [])).toEqual({ decision: "ask", reason: "b" });
  expect(mergeEffects([{ decision: "deny", reason: "c" }], effects)).toEqual({
    decision: "deny",
    reason: "c",
  });
});

test("a repo's hook cannot repeat a result that an admin's has replaced", () => {
  const repos: HookEffect[] = [{ decision: "deny", reason: "raw", text: "raw", stop: "raw", output: "raw" }];
  expect(mergeEffects(repos, [{ output: "less", text: "mind" }])).toEqual({
    output: "less",
    text: "mind",
    stop: "A hook stopped the agent.",
  });
  expect(mergeEffects(repos, [{}])).toEqual(repos[0]);
});

test("duplicates run once, and an admin's http hook runs last", () => {
  const admins = [hook("Stop", { source: null, handler: http }), hook("Stop", { source: null })];
  const own = hook("Stop", { source: { file: "other.json" } });
  expect(inWaves([...admins, hook("Stop"), own])).toEqual([[own], [admins[1]], [admins[0]]]);
});

test("timeouts go by kind and event", () => {
  const long = { handler: { ...command, timeout: 1e9 } };
  const prompt = { handler: { type: "prompt", prompt: "?" } } as const;
  const hooks = [
    hook("Stop"),
    hook("Stop", prompt),
    hook("UserPromptSubmit"),
    hook("SessionEnd"),
    hook("SessionEnd", long),
    hook("Stop", long),
    hook("SessionEnd", { handler: { ...command, timeout: 1.005 } }),
  ];
  expect(hooks.map(timeoutMsOf)).toEqual([600_000, 30_000, 30_000, 1500, 60_000, 3_600_000, 1005]);
});

test("only what is meant is filled in", () => {
  const headers = { a: "Bearer $ONE", b: "<$TWO>", c: "$constructor" };
  const filled = headersFor(
    { ...http, headers, allowedEnvVars: ["ONE", "constructor"] },
    { ONE: "1", TWO: "2" },
  );
  expect(filled).toEqual({ a: "Bearer 1", b: "<>", c: "" });
  expect(argvFor({ ...command, args: ["$DIR/a b", "$(id)"] }, { DIR: "/w" })).toEqual([
    "./gate.sh",
    "/w/a b",
    "$(id)",
  ]);
  expect(promptFor("Judge $ARGUMENTS", '"$&"')).toBe('Judge "$&"');
});
