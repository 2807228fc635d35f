import type { Model } from "@nightjar/models";
import {
  DEFAULT_TASK_LIMITS,
  type EventData,
  type EventOf,
  type ModelFailureKind,
  type NewEvent,
  NO_USAGE,
  type TaskEvent,
} from "@nightjar/protocol";
import { describe, expect, test } from "vitest";
import { nextStep } from "../src/next-step.ts";
import { AgentState } from "../src/state/agent-state.ts";
import { Ledger } from "../src/state/ledger.ts";
import { failureEvent } from "../src/steps/retries.ts";
import { FAILED_EDIT_NUDGE, REPEAT_NUDGE } from "../src/wording.ts";

const MODEL = { name: "m" } as Model;

/** A running task, whose log is written by hand. */
function startTask() {
  const options = { mode: "acceptEdits", model: "m", limits: DEFAULT_TASK_LIMITS, approvalTimeoutMinutes: 1 };
  const state = new AgentState({ data: options } as EventOf<"task.created">);
  const ledger = new Ledger();
  let seq = 0;

  function append(event: NewEvent) {
    seq += 1;
    state.apply({ ...event, seq } as TaskEvent);
  }

  function reply(data: Pick<EventData<"model.replied">, "blocks" | "stopReason">) {
    append({
      type: "model.replied",
      data: { ...data, model: "m", readSeq: seq, usage: NO_USAGE, durationMs: 0 },
    });
  }

  function ask(name: string, input: object) {
    const block = { type: "toolCall", callId: `${seq}`, name, input: JSON.stringify(input) } as const;
    reply({ blocks: [block], stopReason: "toolCalls" });
    return block.callId;
  }

  function call(name: string, input: object, details?: EventData<"tool.finished">["details"]) {
    const callId = ask(name, input);
    append({
      type: "tool.finished",
      data: { callId, name, outcome: "ok", text: "", durationMs: 0, details },
    });
  }

  /** A command that changes a file. */
  function change(command: string, outcome: "ok" | "error") {
    const callId = ask("Bash", { command });
    const text = outcome === "ok" ? "" : "FAIL test_x: expected one thing, and got quite another";
    append({ type: "tool.finished", data: { callId, name: "Bash", outcome, text, durationMs: 0 } });
    const checkpoint = { tree: `${seq}`, head: null, headBranch: null, leftOut: [], files: [] };
    append({
      type: "checkpoint.saved",
      data: { ...checkpoint, cause: "tool", callId, packBlobId: null, patchBlobId: null },
    });
  }

  /** How long until the next attempt. Null when there is none. */
  function fail(kind: ModelFailureKind, retryAfterMs: number | null = null) {
    append(failureEvent(MODEL, { ok: false, kind, message: "", retryAfterMs, usage: NO_USAGE }, state));
    const retryAt = state.troubles.get("m")?.retryAt;
    return retryAt ? Date.parse(retryAt) - Date.now() : null;
  }

  /** Takes the step again and again, and gives the nudges and the stop that this met with. */
  function repeat(times: number, step: () => void) {
    const seen: string[] = [];
    for (let count = 0; count < times; count++) {
      step();
      let next = nextStep(state, ledger);
      for (; next.kind === "append"; next = nextStep(state, ledger)) {
        if ("text" in next.event.data && next.event.data.text === REPEAT_NUDGE) seen.push("nudge");
        append(next.event);
      }
      if (next.kind === "pause") return [...seen, "stop"];
    }
    return seen;
  }

  return { state, ledger, append, reply, ask, call, change, fail, repeat };
}

describe("retries", () => {
  test.each(["contextOverflow", "reasoningRejected", "imageRejected", "unusableReply"] as const)(
    "an outage does not use up those of %s",
    (kind) => {
      const task = startTask();
      for (let attempt = 0; attempt < 5; attempt++) task.fail("unavailable");
      expect(task.fail(kind)).not.toBeNull();
    },
  );

  test("end, however the kinds of failure alternate", () => {
    const task = startTask();
    const waits = Array.from({ length: 30 }, (_, n) => task.fail(n % 2 ? "unavailable" : "rateLimit"));
    expect(waits.indexOf(null)).toBe(29);
  });

  test.each([null, 0, 1000])("span hours when the provider asks for a wait of %s ms", (retryAfterMs) => {
    const task = startTask();
    const waits = Array.from({ length: 30 }, () => task.fail("rateLimit", retryAfterMs) ?? 0);
    expect(waits.reduce((sum, wait) => sum + wait)).toBeGreaterThan(3 * 3_600_000);
  });
});

describe("repeats", () => {
  const server = (running: boolean) => ({ kind: "background", processId: "1", running }) as const;

  test("each loop gets its own nudge, whatever nudges came before", () => {
    const task = startTask();
    task.append({ type: "context.added", data: { kind: "nudge", text: "Your last reply was empty." } });
    expect(task.repeat(5, () => task.call("Bash", { command: "ls" }))).toEqual(["nudge"]);
    expect(task.repeat(9, () => task.call("Bash", { command: "pwd" }))).toEqual(["nudge", "stop"]);
  });

  test("a failing command that changes files is nudged at its 4th run and stopped at its 8th", () => {
    const task = startTask();
    const runs = (times: number) => task.repeat(times, () => task.change("test > log", "error"));
    expect([runs(3), runs(1), runs(3), runs(1)]).toEqual([[], ["nudge"], [], ["stop"]]);
  });

  test("two such commands in turn are a loop too", () => {
    const task = startTask();
    let step = 0;
    expect(task.repeat(20, () => task.change(`test ${step++ % 2} > log`, "error"))).toEqual([
      "nudge",
      "stop",
    ]);
  });

  test.each<[string, (step: number) => [string, "ok" | "error"]]>([
    ["appending", () => ["echo x >> list", "ok"]],
    ["editing and testing in turn", (step) => (step % 2 ? ["test > log", "error"] : ["fix-next", "ok"])],
    ["editing and testing in one command", (step) => [`edit ${step}; test`, "error"]],
  ])("%s is no loop", (_, command) => {
    const task = startTask();
    let step = 0;
    expect(task.repeat(40, () => task.change(...command(step++)))).toEqual([]);
  });

  test("replies that keep running into the output limit are stopped", () => {
    const task = startTask();
    const ramble = () =>
      task.reply({ blocks: [{ type: "text", text: `${Math.random()}` }], stopReason: "outputLimit" });
    expect(task.repeat(20, ramble)).toEqual(["nudge", "stop"]);
  });

  test("sleeping and polling are no loop while a background command runs", () => {
    const task = startTask();
    task.call("Bash", { command: "make", run_in_background: true }, server(true));
    const wait = () => {
      task.call("Bash", { command: "sleep 30", description: "Wait for the build" });
      task.call("BashOutput", { bash_id: "1" }, server(true));
    };
    expect(task.repeat(20, wait)).toEqual([]);
    expect(task.repeat(20, () => task.call("Bash", { command: "sleep 1; ls" }))).toEqual(["nudge", "stop"]);
  });

  test("polling a command that has ended is one", () => {
    const task = startTask();
    expect(task.repeat(20, () => task.call("BashOutput", { bash_id: "1" }, server(false)))).toEqual([
      "nudge",
      "stop",
    ]);
  });
});

test("a step's further calls do not run past maxMinutes", () => {
  const task = startTask();
  task.ask("Bash", { command: "make" });
  expect(nextStep(task.state, task.ledger).kind).toBe("tool");
  task.ledger.runningMs = DEFAULT_TASK_LIMITS.maxMinutes * 60_000;
  expect(nextStep(task.state, task.ledger)).toMatchObject({
    pause: [{ data: { reason: { code: "maxMinutes" } } }],
  });
});

describe("a summary straight after an Edit", () => {
  function afterEdit(outcome: "ok" | "error" | "denied") {
    const task = startTask();
    const callId = task.ask("Edit", {});
    task.append({ type: "tool.finished", data: { callId, name: "Edit", outcome, text: "", durationMs: 0 } });
    const sumUp = () => {
      task.reply({ blocks: [{ type: "text", text: "Fixed." }], stopReason: "end" });
      return nextStep(task.state, task.ledger);
    };
    return { ...task, sumUp };
  }
  const DONE = { kind: "done", summary: "Fixed." };

  test("that failed is sent back once", () => {
    const task = afterEdit("error");
    const event = { type: "context.added", data: { kind: "nudge", text: FAILED_EDIT_NUDGE } } as const;
    expect(task.sumUp()).toEqual({ kind: "append", event });
    task.append(event);
    expect(task.sumUp()).toEqual(DONE);
  });

  test("that worked, was denied, or failed with no step left, stands", () => {
    const spent = afterEdit("error");
    spent.ledger.steps = DEFAULT_TASK_LIMITS.maxSteps;
    for (const task of [afterEdit("ok"), afterEdit("denied"), spent]) expect(task.sumUp()).toEqual(DONE);
  });
});
