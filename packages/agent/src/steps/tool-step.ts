import type { NewEvent } from "@nightjar/protocol";
import type { Pause } from "../pause.ts";
import { type CallState, INTERRUPTED } from "../state/conversation.ts";
import { startEvents, typeFor } from "../subagents/start.ts";
import type { AgentLog, Surroundings } from "../surroundings.ts";
import { CUT_CALL } from "../wording.ts";
import { callFor, lookUp } from "./calls.ts";
import { judgeCall } from "./gate.ts";
import { afterEarlierCall, finished, textForModel } from "./results.ts";
import { finishCall, runCall } from "./run-call.ts";

async function record(log: AgentLog, events: NewEvent[]): Promise<null> {
  if (events.length > 0) await log.append(events);
  return null;
}

/** Takes one call as far as it can go: to its result, a subagent, the word of hooks or the classifier, or an approval. */
export async function takeToolStep(around: Surroundings, state: CallState): Promise<Pause | null> {
  const { log, signal } = around;
  const call = callFor(state);
  const fail = (text: string): Promise<null> => record(log, [finished(call, { outcome: "error", text })]);
  const step = log.state.conversation.lastStep;
  if (step?.stopReason === "outputLimit" && step.blocks.at(-1) === state.call) return fail(CUT_CALL);
  const ready = await lookUp(around, call);
  if (typeof ready === "string") return fail(ready);
  const { prepared } = ready;

  const verdict = await judgeCall(around, prepared, state);
  // Even after an abort, a call to the classifier has to be billed.
  if (verdict.kind === "log") return record(log, verdict.events);
  if (signal.aborted) return null;
  if (verdict.kind === "pause") return verdict.pause;
  if (verdict.kind === "refuse") return record(log, [finished(call, verdict.result)]);
  const { assignment } = prepared;
  const type = assignment && (await typeFor(around, assignment));
  if (typeof type === "string") return fail(type);

  const { callId, name, input } = call;
  await log.append([{ type: "tool.started", data: { callId, name, input, ...verdict.grounds } }]);
  // The append may have brought in a cancel.
  if (log.state.cancel) return null;
  const ran = await runCall(around, prepared, state);
  if (assignment && type && ran.outcome === "ok")
    return record(log, [...(ran.result.events ?? []), ...startEvents(around, callId, type, assignment)]);
  await finishCall(around, { ...ready, call, state }, ran);
  return null;
}

/** For a call that started and has no result, when hooks want to hear of failures. */
export async function closeInterrupted(around: Surroundings, state: CallState): Promise<null> {
  const call = callFor(state);
  const { outcome, text } = INTERRUPTED;
  const after = await afterEarlierCall(around, call, {
    result: { isError: true, text },
    outcome,
    durationMs: 0,
  });
  const result = finished(call, { outcome, text: textForModel(around, text, after.remarks) });
  return record(around.log, [...after.events, result]);
}
