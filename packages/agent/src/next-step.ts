import type { HostRequest, NewEvent } from "@nightjar/protocol";
import { reachedSpendLimit, reachedStepLimit, reachedTimeLimit } from "./limits.ts";
import { failWith, type Pause, waitFor } from "./pause.ts";
import type { AgentState, PendingApproval } from "./state/agent-state.ts";
import { type CallState, INTERRUPTED, type Step } from "./state/conversation.ts";
import type { Ledger } from "./state/ledger.ts";
import { STOP_AFTER_REPEATS } from "./state/repeats.ts";
import { PLAN_WORDS } from "./steps/plan-mode.ts";
import { CUT_REPLY_NUDGE, REPEAT_NUDGE } from "./wording.ts";

export type NextStep =
  | ({ kind: "cancel" } & NonNullable<AgentState["cancel"]>)
  | { kind: "pause"; pause: Pause }
  | { kind: "append"; event: NewEvent }
  | { kind: "tool"; call: CallState }
  | { kind: "hosts"; request: HostRequest }
  | { kind: "model" }
  | { kind: "update" }
  | { kind: "done"; summary: string };

const WAITING_FOR = {
  tool: "Waiting for someone to approve a tool call.",
  host: "Waiting for someone to allow network access.",
  push: "Waiting for someone to approve the push.",
  plan: "Waiting for someone to approve the plan.",
  question: "Waiting for an answer to the agent's question.",
} as const;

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

function afterFinalReply({ blocks, stopReason }: Step, { options, planning }: AgentState): NextStep {
  if (stopReason === "outputLimit") return nudge(CUT_REPLY_NUDGE);
  if (stopReason === "end" && options.mode === "plan" && planning.needsNudge) return nudge(PLAN_WORDS.nudge);
  const summary = blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n");
  return { kind: "done", summary: summary.trim() };
}

/** What to do next, from the log alone. Starting and resuming both come through here. */
export function nextStep(state: AgentState, ledger: Ledger): NextStep {
  const { conversation, repeats } = state;
  if (state.cancel) return { kind: "cancel", ...state.cancel };
  if (state.held)
    return pause(waitFor("rewound", "Back at an earlier step. Send a message to say how to go on."));
  if (state.pendingApproval) return awaitApproval(state.pendingApproval);
  if (state.update.isPending) return { kind: "update" };
  const { limits } = state.options;
  const outOfTime = reachedTimeLimit(limits, ledger);
  const spent = reachedSpendLimit(limits, ledger) ?? outOfTime;
  if (state.wantedHosts) return spent ? pause(spent) : { kind: "hosts", request: state.wantedHosts };
  if (conversation.nextCall) return nextForCall(conversation.nextCall, outOfTime);
  if (repeats.needsNudge) return nudge(REPEAT_NUDGE);
  if (state.update.summary !== null) return { kind: "done", summary: state.update.summary };
  if (conversation.finalReply) return afterFinalReply(conversation.finalReply, state);
  if (repeats.count >= STOP_AFTER_REPEATS) {
    const message = `The model repeated the same call or failure ${repeats.count} times. Send a message to redirect it.`;
    return pause(failWith("repeating", message));
  }
  const limit = reachedStepLimit(limits, ledger) ?? spent;
  return limit ? pause(limit) : { kind: "model" };
}
