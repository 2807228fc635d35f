import {
  DEFAULT_TASK_LIMITS,
  type EventOf,
  type NewEvent,
  NO_USAGE,
  type ReplyBlock,
  stepEnd,
  type TaskEvent,
  withoutRewound,
} from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { nextStep } from "../src/next-step.ts";
import { AgentState } from "../src/state/agent-state.ts";
import { isStep } from "../src/state/conversation.ts";
import { Ledger } from "../src/state/ledger.ts";

const by = { id: null, name: "Admin" };
const OPTIONS = {
  mode: "acceptEdits",
  model: "m",
  limits: DEFAULT_TASK_LIMITS,
  approvalTimeoutMinutes: 1,
} as const;

/** A log whose every step is derived afresh, as if each were taken by a new worker. */
class Night {
  events: TaskEvent[] = [];

  constructor() {
    this.append({ type: "task.created", data: { ...OPTIONS, baseBranch: null, by } });
    this.say();
  }

  append(event: NewEvent) {
    const seq = this.events.length + 1;
    this.events.push({
      ...event,
      seq,
      at: new Date(seq).toISOString(),
      agentId: "root",
      turn: 1,
      version: 1,
    });
  }

  state(throughSeq = this.events.length) {
    const state = new AgentState(this.events[0] as EventOf<"task.created">);
    for (const event of withoutRewound(this.events.slice(0, throughSeq))) state.apply(event);
    return state;
  }

  say() {
    this.append({ type: "message.sent", data: { text: `Message ${this.events.length}`, by } });
  }

  reply(calls: number, steered: boolean) {
    const readSeq = this.events.length;
    if (steered) this.say();
    const blocks: ReplyBlock[] = [{ type: "text", text: "Text" }];
    for (let index = 0; index < calls; index++) {
      const callId = `${readSeq}-${index}`;
      blocks.push({ type: "toolCall", callId, name: "Bash", input: callId });
    }
    const stopReason = calls > 0 ? "toolCalls" : "end";
    this.append({
      type: "model.replied",
      data: { model: "m", readSeq, blocks, stopReason, usage: NO_USAGE, durationMs: 0 },
    });
  }

  run(callId: string, crashes: boolean) {
    const call = { callId, name: "Bash" };
    this.append({ type: "tool.started", data: { ...call, input: callId, allowedBy: "mode" } });
    if (!crashes)
      this.append({ type: "tool.finished", data: { ...call, outcome: "ok", text: "", durationMs: 0 } });
  }

  compact(throughSeq: number) {
    this.append({
      type: "context.compacted",
      data: { summary: "Summary", throughSeq, tokensBefore: 0, tokensAfter: 0, usage: NO_USAGE },
    });
  }
}

const move = fc.record({
  kind: fc.constantFrom("work", "work", "work", "work", "work", "message", "cancel", "rewind"),
  calls: fc.nat(3),
  pick: fc.nat(),
  mishap: fc.boolean(),
});
type Move = typeof move extends fc.Arbitrary<infer Value> ? Value : never;

function checkRequest(night: Night) {
  const { entries } = night.state().conversation;
  const unanswered = entries.filter(isStep).flatMap(({ calls }) => calls.filter(({ result }) => !result));
  expect(unanswered).toEqual([]);
  const sent = withoutRewound(night.events).flatMap(({ type, data }) =>
    type === "message.sent" ? data.text : [],
  );
  expect(entries.flatMap((entry) => (entry.kind === "person" ? entry.text : []))).toEqual(sent);
}

function work(night: Night, { calls, pick, mishap }: Move) {
  const state = night.state();
  const step = nextStep(state, new Ledger());
  if (step.kind === "cancel")
    night.append({ type: "status.changed", data: { status: "cancelled", reason: null } });
  if (step.kind === "append") night.append(step.event);
  if (step.kind === "tool") night.run(step.call.call.callId, mishap);
  if (step.kind === "done") {
    const reply = withoutRewound(night.events).findLast((event) => event.type === "model.replied");
    const message = withoutRewound(night.events).findLast(({ type }) => type === "message.sent");
    expect(reply?.data.readSeq).toBeGreaterThanOrEqual(message?.seq ?? 0);
  }
  if (step.kind !== "model") return;
  checkRequest(night);
  const cut = state.conversation.entries.filter(isStep)[pick % 8];
  if (cut) night.compact(cut.seq);
  else night.reply(calls, mishap);
}

function rewind(night: Night, pick: number) {
  const toSeq = stepEnd(night.events, 1 + (pick % night.events.length));
  const then = night.state(toSeq).conversation;
  then.closeOpenCalls();
  night.append({ type: "task.rewound", data: { toSeq, irreversible: [], by } });
  expect(night.state().conversation.entries).toEqual(then.entries);
}

test("through crashes, steering, cancels, compactions and rewinds, no call runs twice or lacks a result, and no message is lost", () => {
  const property = fc.property(fc.array(move, { minLength: 20, maxLength: 60 }), (moves) => {
    const night = new Night();
    for (const next of moves) {
      if (next.kind === "work") work(night, next);
      if (next.kind === "message") night.say();
      if (next.kind === "cancel") night.append({ type: "cancel.requested", data: { by } });
      if (next.kind === "rewind") rewind(night, next.pick);
    }
    const started = night.events.flatMap(({ type, data }) => (type === "tool.started" ? data.callId : []));
    expect(started).toEqual([...new Set(started)]);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test.each<NewEvent>([
  { type: "task.rewound", data: { toSeq: 4, irreversible: [], by } },
  { type: "task.forked", data: { taskId: "source", toSeq: 4, by } },
])("after $type inside an update, a message merges nothing", (cut) => {
  const night = new Night();
  night.reply(0, false);
  night.append({ type: "update.requested", data: { by } });
  expect(nextStep(night.state(), new Ledger())).toEqual({ kind: "update" });
  night.append(cut);
  night.say();
  expect(nextStep(night.state(), new Ledger())).toEqual({ kind: "model" });
});
