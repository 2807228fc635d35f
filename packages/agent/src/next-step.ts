import type { NewEvent, TaskLimits } from "@nightjar/protocol";
import { failWith, type Pause, waitFor } from "./pause.ts";
import type { AgentState, PendingApproval } from "./state/agent-state.ts";
import { type CallState, INTERRUPTED, type Step } from "./state/conversation.ts";
import type { Ledger } from "./state/ledger.ts";
import { STOP_AFTER_REPEATS } from "./state/repeats.ts";
import { CUT_REPLY_NUDGE, REPEAT_NUDGE } from "./wording.ts";

export type NextStep =
  | ({ kind: "cancel" } & NonNullable<AgentState["cancel"]>)
  | { kind: "pause"; pause: Pause }
  | { kind: "append"; event: NewEvent }
  | { kind: "tool"; call: CallState }
  | { kind: "model" }
  | { kind: "done"; summary: string };

const WAITING_FOR = {
  tool: "Waiting for someone to approve a tool call.",
  host: "Waiting for someone to allow network access.",
  plan: "Waiting for someone to approve the plan.",
  question: "Waiting for an answer to the agent's question.",
} as const;
const RAISE_IT = "Raise the limit to go on.";

function pause(events: Pause): NextStep {
  return { kind: "pause", pause: events };
}

function nudge(text: string): NextStep {
  return { kind: "append", event: { type: "context.added", data: { kind: "nudge", text } } };
}

function awaitApproval({ id, request, outdated }: PendingApproval): NextStep {
  if (outdated) return { kind: "append", event: { type: "approval.voided", data: { approvalId: id } } };
  return pause(waitFor("approval", WAITING_FOR[request.kind]));
}

function nextForCall(state: CallState, outOfTime: Pause | null): NextStep {
  if (!state.started) return outOfTime ? pause(outOfTime) : { kind: "tool", call: state };
  const { callId, name } = state.call;
  return {
    kind: "append",
    event: { type: "tool.finished", data: { callId, name, ...INTERRUPTED, durationMs: 0 } },
  };
}

function afterFinalReply({ blocks, stopReason }: Step): NextStep {
  if (stopReason === "outputLimit") return nudge(CUT_REPLY_NUDGE);
  const summary = blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n");
  return { kind: "done", summary: summary.trim() };
}

function reachedTimeLimit({ maxMinutes }: TaskLimits, ledger: Ledger): Pause | null {
  if (ledger.runningMs < maxMinutes * 60_000) return null;
  return waitFor("maxMinutes", `The task has reached its time limit of ${maxMinutes} min. ${RAISE_IT}`);
}

function reachedModelLimit({ maxSteps, maxUsd }: TaskLimits, ledger: Ledger): Pause | null {
  if (ledger.steps >= maxSteps)
    return waitFor("maxSteps", `The task has reached its step limit of ${maxSteps}. ${RAISE_IT}`);
  if (maxUsd !== null && ledger.usd >= maxUsd) {
    return waitFor(
      "maxUsd",
      `The task has spent $${ledger.usd.toFixed(2)}, and its limit is $${maxUsd}. ${RAISE_IT}`,
    );
  }
  return null;
}

/** What to do next, from the log alone. Starting and resuming both come through here. */
export function nextStep(state: AgentState, ledger: Ledger): NextStep {
  const { conversation, repeats } = state;
  if (state.cancel) return { kind: "cancel", ...state.cancel };
  if (state.held)
    return pause(waitFor("rewound", "Back at an earlier step. Send a message to say how to go on."));
  if (state.pendingApproval) return awaitApproval(state.pendingApproval);
  const outOfTime = reachedTimeLimit(state.options.limits, ledger);
  if (conversation.nextCall) return nextForCall(conversation.nextCall, outOfTime);
  if (repeats.needsNudge) return nudge(REPEAT_NUDGE);
  if (conversation.finalReply) return afterFinalReply(conversation.finalReply);
  if (repeats.count >= STOP_AFTER_REPEATS) {
    const message = `The model repeated the same call or failure ${repeats.count} times. Send a message to redirect it.`;
    return pause(failWith("repeating", message));
  }
  const limit = reachedModelLimit(state.options.limits, ledger) ?? outOfTime;
  return limit ? pause(limit) : { kind: "model" };
}
