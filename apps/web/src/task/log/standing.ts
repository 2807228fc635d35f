import {
  type EventData,
  type LeftOut,
  ROOT_AGENT,
  type TaskEvent,
  type Todo,
  withoutRewound,
} from "@nightjar/protocol";
import { type HostUse, networkOf } from "./network.ts";

/** Where things stand at the end of the log. */
export interface Standing {
  todos: Todo[];
  leftOut: LeftOut[];
  hosts: HostUse[];
  hidden: EventData<"files.hidden"> | null;
  /** Only a rehearsal has one. */
  report?: EventData<"rehearsal.finished">;
  isBasePinned: boolean;
  checkpointSeq: number;
  statusSeq: number;
  /** Someone has cancelled, and the worker has not stopped yet. */
  isCancelling: boolean;
  /** Since the proof that stands, the agent or a person has worked, the base has moved, or another has begun. */
  hasWorkedSinceProof: boolean;
  /** What a running task is doing, when no entry shows it. */
  activity: string | null;
}

function activityAfter({ type, data }: TaskEvent): string | null | undefined {
  switch (type) {
    case "status.changed":
      return data.status === "running" ? "Preparing the sandbox" : null;
    case "setup.started":
    case "check.started":
    case "tool.started":
    case "approval.requested":
    case "terminal.started":
      return null;
    case "sandbox.started":
    case "setup.finished":
    case "check.finished":
    case "proof.finished":
    case "model.replied":
    case "tool.finished":
    case "terminal.closed":
      return "Working";
    case "delivery.started":
      return "Pushing the branch";
    default:
      return undefined;
  }
}

export function standingOf(events: readonly TaskEvent[]): Standing {
  const standing: Standing = {
    todos: [],
    leftOut: [],
    hosts: networkOf(events),
    hidden: null,
    isBasePinned: false,
    checkpointSeq: 0,
    statusSeq: 0,
    isCancelling: false,
    hasWorkedSinceProof: false,
    activity: null,
  };
  for (const event of withoutRewound(events)) {
    const { type, data, seq, agentId } = event;
    if (type === "tool.finished" && data.details?.kind === "todos" && agentId === ROOT_AGENT)
      standing.todos = data.details.todos;
    if (type === "checkpoint.saved") Object.assign(standing, { leftOut: data.leftOut, checkpointSeq: seq });
    if (type === "status.changed") Object.assign(standing, { isCancelling: false, statusSeq: seq });
    if (type === "base.pinned") standing.isBasePinned = true;
    if (type === "files.hidden") standing.hidden = data.count > 0 ? data : null;
    if (type === "rehearsal.finished") standing.report = data;
    if (type === "cancel.requested") standing.isCancelling = true;
    if (
      type === "model.replied" ||
      type === "base.updated" ||
      type === "terminal.edited" ||
      type === "proof.started"
    )
      standing.hasWorkedSinceProof = true;
    if (type === "proof.finished") standing.hasWorkedSinceProof = data.handedBack;
    const activity = activityAfter(event);
    if (activity !== undefined) standing.activity = activity;
  }
  return standing;
}
