import { type HostRequest, type NewEvent, SUBAGENT_LIMITS } from "@nightjar/protocol";
import { hasBudgetLeft, reachedSpendLimit, reachedStepLimit, reachedTimeLimit } from "./limits.ts";
import { failWith, type Pause, waitFor } from "./pause.ts";
import type { AgentState } from "./state/agent-state.ts";
import type { PendingApproval } from "./state/asking.ts";
import { type CallState, INTERRUPTED, NOT_RUN, type Step, saidIn } from "./state/conversation.ts";
import type { Ledger } from "./state/ledger.ts";
import { STOP_AFTER_REPEATS } from "./state/repeats.ts";
import { callFor } from "./steps/calls.ts";
import { PLAN_WORDS } from "./steps/plan-mode.ts";
import { finished } from "./steps/results.ts";
import { outOfTurns } from "./subagents/wording.ts";
import { AGENT_TOOL } from "./tools/agent.ts";
import { CUT_REPLY_NUDGE, FAILED_EDIT_NUDGE, REPEAT_NUDGE } from "./wording.ts";

export type NextStep =
  | ({ kind: "cancel" } & NonNullable<AgentState["cancel"]>)
  | { kind: "pause"; pause: Pause }
  /** `interrupted` is the call that the event closes as such. */
  | { kind: "append"; event: NewEvent; interrupted?: CallState }
  | { kind: "tool"; call: CallState }
  | { kind: "collect"; call: CallState; subagent: AgentState }
  /** For its subagents or, once it has ended, for its parent. */
  | { kind: "idle" }
  | { kind: "hosts"; request: HostRequest }
  | { kind: "model" }
  | { kind: "update" }
  /** A person has the sandbox, or has asked for it. */
  | { kind: "terminal" }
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

function nextForCall(call: CallState, { hooks }: AgentState, outOfTime: Pause | null): NextStep {
  if (!call.started && hooks.stopped === null) return outOfTime ? pause(outOfTime) : { kind: "tool", call };
  if (!call.started) return { kind: "append", event: finished(callFor(call), NOT_RUN) };
  return { kind: "append", event: finished(callFor(call), INTERRUPTED), interrupted: call };
}

/** Subagents that are asked for in a row start together. Any other call waits until they have all ended. */
function nextAmongCalls(state: AgentState, calls: CallState[], outOfTime: Pause | null): NextStep {
  const { length: running } = state.subagents;
  const next = calls.find(({ result, subagent }) => !result && !subagent);
  const mayJoin = next?.call.name === AGENT_TOOL && running < SUBAGENT_LIMITS.atOnce;
  return next && (running === 0 || mayJoin) ? nextForCall(next, state, outOfTime) : { kind: "idle" };
}

/** A small model then reports the change as made. The nudge comes between the two, so it is given once. */
function endsOnFailedEdit({ conversation }: AgentState): boolean {
  const before = conversation.entries.at(-2);
  const last = before?.kind === "step" ? before.calls.at(-1) : undefined;
  return last?.call.name === "Edit" && last.result?.outcome === "error";
}

function afterFinalReply(step: Step, state: AgentState, ledger: Ledger): NextStep {
  const { options, planning } = state;
  const { stopReason } = step;
  if (stopReason === "outputLimit") return nudge(CUT_REPLY_NUDGE);
  if (stopReason === "end" && options.mode === "plan" && planning.needsNudge) return nudge(PLAN_WORDS.nudge);
  const mayGoOn = stopReason === "end" && hasBudgetLeft(options.limits, ledger) && !turnLimit(state);
  if (mayGoOn && endsOnFailedEdit(state)) return nudge(FAILED_EDIT_NUDGE);
  return { kind: "done", summary: saidIn(step) };
}

function turnLimit({ job, replies, conversation: { lastStep } }: AgentState): NextStep | null {
  if (!lastStep || job?.maxTurns === undefined || replies < job.maxTurns) return null;
  const summary = outOfTurns(job.maxTurns, saidIn(lastStep));
  return { kind: "append", event: { type: "subagent.finished", data: { ok: false, summary } } };
}

/** What one agent does next, from the log alone. Starting and resuming both come through here. */
export function nextStep(state: AgentState, ledger: Ledger): NextStep {
  const { conversation, repeats, takeOver } = state;
  if (takeOver.open) return { kind: "terminal" };
  if (takeOver.rest) return pause(takeOver.rest);
  if (state.cancel) return { kind: "cancel", ...state.cancel };
  if (state.held)
    return pause(waitFor("rewound", "Back at an earlier step. Send a message to say how to go on."));
  if (state.ending) return { kind: "idle" };
  const calls = conversation.lastStep?.calls ?? [];
  const ended = calls.find(({ subagent }) => subagent?.ending);
  if (ended?.subagent) return { kind: "collect", call: ended, subagent: ended.subagent };
  const { pending, wantedHosts } = state.asking;
  if (pending) return awaitApproval(pending);
  if (state.update.isPending) return { kind: "update" };
  const { limits } = state.options;
  const outOfTime = reachedTimeLimit(limits, ledger);
  const spent = reachedSpendLimit(limits, ledger) ?? outOfTime;
  if (wantedHosts) return spent ? pause(spent) : { kind: "hosts", request: wantedHosts };
  if (conversation.nextCall) return nextAmongCalls(state, calls, outOfTime);
  if (takeOver.summary !== null) return { kind: "done", summary: takeOver.summary };
  if (repeats.needsNudge) return nudge(REPEAT_NUDGE);
  if (state.update.summary !== null) return { kind: "done", summary: state.update.summary };
  const { stopped, isRefused } = state.hooks;
  if (stopped !== null)
    return isRefused ? pause(failWith("refused", stopped)) : { kind: "done", summary: stopped };
  if (conversation.finalReply) return afterFinalReply(conversation.finalReply, state, ledger);
  if (repeats.count >= STOP_AFTER_REPEATS) {
    const message = `The model repeated the same call or failure ${repeats.count} times.`;
    return pause(failWith("repeating", state.job ? message : `${message} Send a message to redirect it.`));
  }
  const limit = reachedStepLimit(limits, ledger) ?? spent;
  return turnLimit(state) ?? (limit ? pause(limit) : { kind: "model" });
}
