import type { Approval, ApprovalRequest } from "@nightjar/protocol";
import { Blocks, wordsIn } from "@nightjar/testing/slack";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  approvalMessage,
  decisionOf,
  manifestFor,
  missingScopes,
  plainText,
  readCommand,
  resultMessage,
} from "../src/index.ts";

const SEEDED = { seed: 1, numRuns: 80 };
const pieces = fc.constantFrom(
  "<!channel>",
  "<@UBOT>",
  "&amp;",
  "&",
  "<",
  ">",
  "|",
  "```",
  "😀",
  "\n",
  " ",
  "a",
);
const typed = fc.string({ unit: pieces });
const anyText = fc
  .tuple(
    fc.string({ unit: fc.oneof(pieces, fc.constantFrom("\u202e", "\0", "\ud83d")) }),
    fc.constantFrom(1, 1, 30, 2000),
  )
  .map(([text, times]) => text.repeat(times));

test.each([
  ["<@UBOT> Fix it", "Fix it"],
  ["<@UBOT|nightjar>: ask <@U1>, in <#C1|dev> <!here>", "ask @U1, in #dev @here"],
  [
    "See <https://a.test/?a=1&amp;b=2> and <https://a.test/x|the log>",
    "See https://a.test/?a=1&b=2 and the log (https://a.test/x)",
  ],
  ["<http://main.rs|main.rs>: <mailto:a@example.test|a@example.test>", "main.rs: a@example.test"],
  ["<!subteam^S1|@ops> &amp;lt;", "@ops &lt;"],
])("%s is read as it was typed", (markup, text) => {
  expect(plainText(markup, "UBOT")).toBe(text);
});

test("any text comes back from Slack's escaping unchanged", () => {
  const property = fc.property(typed, (text) => {
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    expect(plainText(`<@UBOT> ${escaped}`, "UBOT")).toBe(text.trim());
  });
  fc.assert(property, SEEDED);
});

test.each([
  ["Repo:shop mode:plan\nFix repo:x", { repo: "shop", mode: "plan", prompt: "Fix repo:x" }],
  [
    "repo:“My shop” model:openai-compatible/a:7b Go",
    { repo: "My shop", model: "openai-compatible/a:7b", prompt: "Go" },
  ],
  ["repo: shop mode: plan Go", { repo: "shop", mode: "plan", prompt: "Go" }],
  ["`repo:shop mode:plan` Fix `a`", { repo: "shop", mode: "plan", prompt: "Fix `a`" }],
  ["model: the cart's is wrong", { prompt: "model: the cart's is wrong" }],
])("the options of %j", (text, command) => {
  expect(readCommand(text)).toEqual(command);
});

function pending(request: ApprovalRequest): Approval {
  const times = { createdAt: "2026-01-01T00:00:00Z", deadline: "2026-01-02T00:00:00Z" };
  return { ...request, ...times, id: "a", taskId: "t", taskTitle: "Task", status: "pending", decision: null };
}

function running(command: string, reason = "", rules: string[] = []): ApprovalRequest {
  const preview = { kind: "command", command, cwd: "/workspace" } as const;
  return { kind: "tool", callId: "c", tool: "Bash", input: "{}", preview, reason, rules };
}

const question = fc.record({
  ...{ question: anyText, header: anyText, multiSelect: fc.boolean() },
  options: fc.array(fc.record({ label: anyText, description: typed }), { maxLength: 8 }),
});
const anyRequest = fc.oneof(
  fc.tuple(anyText, anyText, fc.array(anyText, { maxLength: 2 })).map((parts) => running(...parts)),
  anyText.map((plan): ApprovalRequest => ({ kind: "plan", callId: "c", plan })),
  fc
    .array(question, { minLength: 1, maxLength: 4 })
    .map((questions): ApprovalRequest => ({ kind: "question", callId: "c", questions })),
  anyText.map(
    (host): ApprovalRequest => ({
      kind: "host",
      callId: null,
      neededBy: host,
      hosts: [{ host, port: 1, private: true }],
    }),
  ),
);

test("any approval fits Block Kit, in elements that carry no markup", () => {
  const property = fc.property(anyRequest, anyText, (request, note) => {
    const decision = {
      decision: "allow",
      scope: "once",
      note,
      expired: false,
      by: { id: "u", name: "Member" },
    } as const;
    for (const approval of [
      pending(request),
      { ...pending(request), status: "allowed", decision } as const,
    ]) {
      const { text, blocks } = approvalMessage(approval, "https://nightjar.example.test/");
      expect(Blocks.safeParse(blocks).error).toBeUndefined();
      expect(text).toMatch(/^[\w ?]+$/);
      expect(JSON.stringify(blocks)).not.toMatch(/\\ud[89a-f]/);
    }
  });
  fc.assert(property, SEEDED);
});

test("a command, and a rule that would be saved, can be allowed exactly when the message shows all of it", () => {
  const long = fc
    .tuple(typed, fc.constantFrom(1, 30, 2000))
    .map(([text, times]) => `${text.repeat(times)}END`);
  const property = fc.property(long, long, (command, tail) => {
    const rule = `Bash(${tail.replaceAll("END", "RULE")})`;
    const approval = pending(running(command, "", [rule]));
    const words = wordsIn(Blocks.parse(approvalMessage(approval, "https://nightjar.example.test/").blocks));
    const allows = (action: string) => decisionOf(approval, { action, fields: {} })?.decision === "allow";
    expect(allows("allow")).toBe(words.includes(command));
    expect(allows("allowForTask")).toBe(words.includes(command) && words.includes(rule));
  });
  const examples: [string, string][] = [
    [`ls${"\n".repeat(40)}END`, "END"],
    [`${"a".repeat(2898)}END`, "END"],
  ];
  fc.assert(property, { ...SEEDED, examples });
});

test("a manifest has every scope that is asked for, and one way in", () => {
  const url = "https://nightjar.example.test/api/v1/slack/webhook";
  const [socket, http] = [manifestFor(), manifestFor(url)].map((text) => JSON.parse(text));
  expect([missingScopes(socket.oauth_config.scopes.bot), socket.settings.socket_mode_enabled]).toEqual([
    [],
    true,
  ]);
  const scopeFor = (event: string) =>
    event === "app_mention" ? "app_mentions:read" : `${event.replace("message.", "")}:history`;
  expect(socket.oauth_config.scopes.bot).toEqual(
    expect.arrayContaining(socket.settings.event_subscriptions.bot_events.map(scopeFor)),
  );
  expect(manifestFor()).not.toContain("request_url");
  expect(http.settings).toMatchObject({
    socket_mode_enabled: false,
    event_subscriptions: { request_url: url },
    interactivity: { request_url: url },
  });
});

test("a follow-up that changed nothing does not hide that the branch fails", () => {
  const words = (provedVerdict: string, commit: string | null) =>
    JSON.stringify(
      resultMessage({
        task: { branch: "nightjar/x", commit, provedVerdict },
        url: "http://nightjar.example.test/tasks/1",
        ending: { status: "finished", reason: null },
        outcome: { verdict: "noChange", summary: "" },
      } as never),
    );
  expect(words("failing", "a".repeat(40))).toContain("verdict stands: Failing");
  expect(words("failing", null)).not.toContain("verdict stands");
});
