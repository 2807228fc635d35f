import { addUsage, NO_USAGE, type Usage } from "./conversation.ts";
import type { EventOf, TaskEvent } from "./events.ts";
import { madeStorable } from "./primitives.ts";
import { hasEnded, type TaskProgress, type TaskUsage } from "./tasks.ts";

const UNUSED: TaskUsage = { ...NO_USAGE, knownUsd: 0 };
const NO_BRANCH = { commit: null, movedTo: null, pullRequest: null, provedVerdict: null };

function withCall(total: TaskUsage, call: Usage): TaskUsage {
  return { ...addUsage(total, call), knownUsd: total.knownUsd + (call.usd ?? 0) };
}

export function initialProgress(created: Pick<EventOf<"task.created">, "data" | "at">): TaskProgress {
  const { by: _, patch: _patch, ...options } = created.data;
  return {
    ...options,
    status: "queued",
    reason: null,
    resumeAt: null,
    verdict: null,
    summary: null,
    baseCommit: null,
    ...NO_BRANCH,
    held: null,
    usage: UNUSED,
    steps: 0,
    turn: 1,
    lastSeq: 0,
    updatedAt: created.at,
  };
}

function newTurn(progress: TaskProgress): Partial<TaskProgress> {
  return { turn: progress.turn + 1, verdict: null, summary: null, held: null, endedAs: undefined };
}

function changesFrom(progress: TaskProgress, { type, data }: TaskEvent): Partial<TaskProgress> {
  switch (type) {
    case "task.updated": {
      const { by: _, baseBranch = progress.baseBranch, ...options } = data;
      return { ...options, baseBranch };
    }
    case "message.sent":
    case "update.requested":
      return hasEnded(progress.status) || progress.endedAs ? newTurn(progress) : {};
    case "terminal.opened":
      return {
        terminal: { id: data.terminalId, by: data.by, hasStarted: false, isHandedBack: false },
        endedAs: progress.endedAs ?? data.endedAs,
      };
    case "terminal.started":
      return { terminal: progress.terminal && { ...progress.terminal, hasStarted: true } };
    case "terminal.handedBack":
      return { terminal: progress.terminal && { ...progress.terminal, isHandedBack: true } };
    case "terminal.edited":
      return progress.endedAs ? newTurn(progress) : {};
    case "terminal.closed":
      return { terminal: undefined };
    case "task.rewound":
      return { ...newTurn(progress), provedVerdict: null, terminal: undefined };
    case "proof.finished":
      return data.handedBack ? {} : { provedVerdict: data.verdict };
    case "task.forked":
      return { ...newTurn(progress), usage: UNUSED, steps: 0, ...NO_BRANCH, terminal: undefined };
    case "status.changed":
      return {
        status: data.status,
        reason: data.reason && { ...data.reason, message: madeStorable(data.reason.message) },
        resumeAt: data.resumeAt ?? null,
        ...(hasEnded(data.status) && { terminal: undefined, endedAs: undefined }),
      };
    case "base.pinned":
      return { baseBranch: data.baseBranch, baseCommit: data.baseCommit };
    case "base.updated":
      return { baseCommit: data.baseCommit };
    case "model.replied":
      return { usage: withCall(progress.usage, data.usage), steps: progress.steps + 1 };
    case "delivery.finished":
      return data.commit ? { commit: data.commit, movedTo: null, held: null } : { held: null };
    case "delivery.held":
      return { held: data.hold };
    case "branch.moved":
    case "branch.merged":
      return { movedTo: data.commit === progress.commit ? null : data.commit };
    case "pullRequest.saved":
      return { pullRequest: data };
    case "turn.finished":
      return { verdict: data.verdict, summary: madeStorable(data.summary) };
    default:
      return "usage" in data && data.usage ? { usage: withCall(progress.usage, data.usage) } : {};
  }
}

export function advance(progress: TaskProgress, event: TaskEvent): TaskProgress {
  return { ...progress, ...changesFrom(progress, event), lastSeq: event.seq, updatedAt: event.at };
}
