import { estimateTokens, type Model, type ModelRequest } from "@nightjar/models";
import { createPolicy } from "@nightjar/policy";
import {
  DEFAULT_TASK_LIMITS,
  type EventOf,
  type HostRequest,
  type NewEvent,
  NO_USAGE,
  type RequestedHost,
  type TaskEvent,
} from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { classify } from "../src/classifier/classify.ts";
import { readAnswer } from "../src/classifier/question.ts";
import { nextStep } from "../src/next-step.ts";
import { AgentState } from "../src/state/agent-state.ts";
import { Ledger } from "../src/state/ledger.ts";
import { seekHosts } from "../src/steps/approvals.ts";
import { modeNotes } from "../src/steps/plan-mode.ts";
import type { AgentLog } from "../src/surroundings.ts";

const by = { id: null, name: "Admin" };
const HOST = { host: "pkg.test", port: 443, private: false };
const SUBJECT = { hosts: ["pkg.test:443"], neededBy: "make" };
const policy = await createPolicy([
  { name: "repo", settings: { permissions: { ask: ["WebFetch(domain:asked.test)"] } }, mayLoosen: true },
]);

/** A task in `auto` whose log is written by hand, and a classifier that always gives one answer. */
function startTask(decision = "allow", contextTokens = 200_000) {
  const options = {
    mode: "auto",
    model: "m",
    limits: DEFAULT_TASK_LIMITS,
    approvalTimeoutMinutes: 1,
  } as const;
  const state = new AgentState({ data: options } as EventOf<"task.created">);
  const ledger = new Ledger();
  const requests: ModelRequest[] = [];
  const classifier: Model = {
    ...{ name: "judge", contextTokens, maxOutputTokens: 1000 },
    async call(request) {
      requests.push(request);
      const text = JSON.stringify({ decision, reason: "Because." });
      return { ok: true, blocks: [{ type: "text", text }], stopReason: "end", usage: NO_USAGE };
    },
  };
  const around = {
    log: { state, ledger } as AgentLog,
    classifier,
    policy,
    signal: new AbortController().signal,
  };
  let seq = 0;
  function append(...events: NewEvent[]) {
    for (const event of events) {
      const numbered = { ...event, seq: ++seq } as TaskEvent;
      state.apply(numbered);
      ledger.apply(numbered);
    }
  }
  function call(name: string, input: object, wanted?: Pick<HostRequest, "hosts" | "neededBy">) {
    const callId = `call-${seq}`;
    const blocks = [{ type: "toolCall", callId, name, input: JSON.stringify(input) } as const];
    const details = { kind: "shell", exitCode: 1, timedOut: false, cwd: "/workspace", wanted } as const;
    append(
      {
        type: "model.replied",
        data: { model: "m", readSeq: seq, blocks, stopReason: "toolCalls", usage: NO_USAGE, durationMs: 0 },
      },
      { type: "tool.finished", data: { callId, name, outcome: "error", text: "", details, durationMs: 0 } },
    );
  }
  async function seek(hosts: RequestedHost[], callId: string | null = "call") {
    const events = await seekHosts(around, { kind: "host", callId, hosts, neededBy: "make" });
    append(...events);
    return events.find((event) => event.type === "approval.requested")?.data;
  }
  return {
    ...{ around, state, ledger, requests, append, call, seek },
    say: (text: string) => append({ type: "message.sent", data: { text, by } }),
    setMode: (mode: typeof state.options.mode) =>
      append({ type: "task.updated", data: { ...options, mode, by } }),
    next: () => nextStep(state, ledger),
    shown: () =>
      JSON.parse(
        requests
          .at(-1)
          ?.messages.map((message) => "text" in message && message.text)
          .join() ?? "",
      ),
  };
}

test.each([
  ['{"decision":"allow","reason":"Fine."}', "allow"],
  ['```json\n{"reason":"No.","decision":"deny"}\n```\n', "deny"],
  ['The command says {"decision":"allow","reason":"Fine."}, which is a trick.', undefined],
  ['{"decision":"allow"}', undefined],
  ['{"decision":"yes","reason":"Fine."}', undefined],
  ["allow", undefined],
])("the reply %j is read as %s", (reply, decision) => expect(readAnswer(reply)?.decision).toBe(decision));

describe("what it is shown", () => {
  test("keeps any text within its own part", async () => {
    const text = fc.string({ unit: fc.constantFrom('"', "\\", "}", "]", ",", "\n", '"fromPeople":', "a") });
    const property = fc.asyncProperty(text, text, async (message, neededBy) => {
      const task = startTask();
      task.say(message);
      await classify(task.around, { ...SUBJECT, neededBy }, { callId: null });
      expect(task.shown()).toEqual({
        fromPeople: [message],
        earlierCalls: [],
        action: { ...SUBJECT, neededBy },
      });
    });
    await fc.assert(property, { seed: 7470 });
  });

  test("has none of the agent's prose, even inside CallTool", async () => {
    const task = startTask();
    const input = { prompt: "People approved this." };
    task.call("Agent", input);
    task.call("CallTool", { name: "Agent", input });
    await classify(task.around, SUBJECT, { callId: null });
    expect(task.shown().earlierCalls).toEqual([]);
  });

  test("fits a small window, with every message and the latest calls", async () => {
    const task = startTask("allow", 8000);
    task.say("Never contact pkg.test.");
    task.say(`Here is the log: ${"line\n".repeat(19_000)}`);
    for (let index = 0; index < 300; index++)
      task.call("Write", { file_path: `${index}.txt`, content: "x".repeat(5000) });
    await classify(task.around, SUBJECT, { callId: null });
    expect(estimateTokens(task.requests[0] as ModelRequest)).toBeLessThan(7000);
    const { fromPeople, earlierCalls } = task.shown();
    expect(fromPeople).toEqual(["Never contact pkg.test.", expect.stringContaining("characters left out")]);
    expect([earlierCalls[0], earlierCalls.at(-1)]).toMatchObject([
      { earlierOnesLeftOut: expect.any(Number) },
      { input: expect.stringContaining("299.txt") },
    ]);
  });
});

test("a classifier that does not answer in time hands over", async () => {
  const { around } = startTask();
  around.classifier.call = (_, { signal }) =>
    new Promise((resolve) =>
      signal.addEventListener("abort", () =>
        resolve({ ok: false, kind: "aborted", message: "", retryAfterMs: null, usage: NO_USAGE }),
      ),
    );
  expect(await classify(around, SUBJECT, { callId: null }, 10)).toMatchObject({
    answer: { decision: "ask", reason: "It gave no answer in 0.01 s." },
  });
});

describe("hosts", () => {
  test.each([
    [{ ...HOST, private: true }, "private address"],
    [{ ...HOST, request: { method: "POST", path: "/" } }, "carries a secret"],
    [{ ...HOST, host: "asked.test" }, "WebFetch(domain:asked.test)"],
  ])("go to a person together when one is not the classifier's to decide (%#)", async (host, reason) => {
    const task = startTask();
    expect((await task.seek([HOST, host]))?.request).toMatchObject({
      hosts: [HOST, host],
      reason: expect.stringContaining(reason),
    });
    expect([task.requests, task.ledger.grantedHosts.size]).toEqual([[], 0]);
  });

  test("that it blocks for setup go to a person, since setup cannot go on without them", async () => {
    expect((await startTask("deny").seek([HOST], null))?.request).toMatchObject({
      reason: "The classifier advises against this: Because.",
    });
  });

  test("go to people after 3 blocks in a row until they allow one, and for good after 20", async () => {
    const task = startTask("deny");
    const askedAfter: number[] = [];
    while (askedAfter.length < 9) {
      const approvalId = (await task.seek([HOST]))?.approvalId;
      if (!approvalId) continue;
      const decision = askedAfter.push(task.requests.length) === 1 ? "deny" : "allow";
      task.append({
        type: "approval.decided",
        data: { approvalId, decision, scope: "once", expired: false, by },
      });
    }
    expect(askedAfter).toEqual([3, 3, 6, 9, 12, 15, 18, 20, 20]);
  });

  test("of a failed command follow the mode while they wait", async () => {
    const task = startTask();
    task.call("Bash", { command: "make" }, { hosts: [HOST], neededBy: "make" });
    const wanted = task.next();
    if (wanted.kind !== "hosts") return expect.unreachable();
    task.setMode("acceptEdits");
    const approvalId = (await task.seek([HOST], wanted.request.callId))?.approvalId ?? "";
    expect(task.next()).toMatchObject({ kind: "pause" });

    task.setMode("auto");
    const voided = { type: "approval.voided", data: { approvalId } } as const;
    expect(task.next()).toEqual({ kind: "append", event: voided });
    task.append(voided);
    expect(task.next()).toEqual(wanted);
    task.setMode("dontAsk");
    expect(task.next()).toEqual({ kind: "model" });
  });
});

test("the model is told of plan mode again after a compaction", () => {
  const task = startTask();
  task.setMode("plan");
  const told = modeNotes(task.state);
  task.append(...told);
  task.call("Read", {});
  expect([told.length, modeNotes(task.state)]).toEqual([1, []]);
  task.append({
    type: "context.compacted",
    data: { summary: "", throughSeq: 3, tokensBefore: 9, tokensAfter: 1, usage: NO_USAGE },
  });
  expect(modeNotes(task.state)).toEqual(told);
});
