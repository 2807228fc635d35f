import { ROOT_AGENT, type TaskEvent } from "./events.ts";
import { withoutRewound } from "./rewinds.ts";

/** After one of these, no call of the step before it will run. */
function abandonsStep(event: TaskEvent): boolean {
  return (
    event.type === "task.rewound" ||
    event.type === "task.forked" ||
    event.type === "update.requested" ||
    (event.type === "status.changed" && event.data.status === "cancelled")
  );
}

function trackCalls(open: Set<string>, event: TaskEvent): void {
  // All that a subagent does lies within one call of the root agent's.
  if (event.agentId !== ROOT_AGENT) return;
  if (event.type === "model.replied" || abandonsStep(event)) open.clear();
  if (event.type === "tool.finished") open.delete(event.data.callId);
  if (event.type !== "model.replied") return;
  for (const block of event.data.blocks) if (block.type === "toolCall") open.add(block.callId);
}

/** A new base is logged together with the checkpoint whose pack holds its baseline, which a fork must not lack. */
function mergeEnd(events: readonly TaskEvent[], seq: number): number {
  const endsMerge = ({ type }: TaskEvent): boolean => type === "checkpoint.saved";
  const last = events.slice(0, seq).findLast((event) => endsMerge(event) || event.type === "base.updated");
  return last?.type === "base.updated" ? (events.slice(seq).find(endsMerge)?.seq ?? seq) : seq;
}

/**
 * Where a rewind or fork to `seq` cuts: after the last result of the root agent's step that holds the event, and that
 * result's checkpoint. `events` is the whole log.
 */
export function stepEnd(events: readonly TaskEvent[], seq: number): number {
  // The first event alone would leave a task without its prompt.
  let end = Math.max(seq, events.find(({ type }) => type === "message.sent")?.seq ?? 0);
  const open = new Set<string>();
  for (const event of withoutRewound(events.slice(0, end))) trackCalls(open, event);
  for (const event of events.slice(end)) {
    // A result's checkpoint goes with it, and a starting patch's with the baseline.
    const isAttached =
      event.type === "checkpoint.saved" && (event.data.cause === "tool" || event.data.isPatch);
    if (abandonsStep(event) || (open.size === 0 && !isAttached)) break;
    trackCalls(open, event);
    end = event.seq;
  }
  return mergeEnd(events, end);
}

/** What happened after the cut that no rewind can take back, in words. */
export function irreversibleAfter(events: readonly TaskEvent[], toSeq: number): string[] {
  // What a fork copied was done by its source, on another branch.
  const forkedAtSeq = events.findLast(({ type }) => type === "task.forked")?.seq ?? 0;
  const later = events.slice(Math.max(toSeq, forkedAtSeq));
  const pushes = later.flatMap(({ type, data }) => (type === "delivery.finished" && data.commit ? data : []));
  const commits = [...new Set(pushes.map(({ commit }) => commit?.slice(0, 7)))];
  const pushed = commits.length === 1 ? `Commit ${commits[0]} was` : `Commits ${commits.join(", ")} were`;
  const contacts = later.flatMap(({ type, data }) =>
    type === "network.allowed" ? `${data.host}:${data.port} was contacted.` : [],
  );
  const hasNewBase = later.some(({ type }) => type === "base.updated");
  return [
    ...(hasNewBase ? ["The task was updated from its base branch, whose changes are merged in again."] : []),
    ...(pushes[0]
      ? [`${pushed} pushed to ${pushes[0].branch}. The next delivery adds a commit on top.`]
      : []),
    ...new Set(contacts),
  ];
}
