import type { EventType, TaskEvent } from "./events.ts";

/** Facts about the world outside the conversation, which a rewind cannot take back. */
const SURVIVORS: ReadonlySet<EventType> = new Set<EventType>([
  "task.updated",
  "task.rewound",
  "task.forked",
  "status.changed",
  "base.pinned",
  "base.updated",
  "files.hidden",
  "sandbox.started",
  "branch.merged",
  "branch.moved",
  "delivery.finished",
  "pullRequest.saved",
  "attempt.passedOver",
]);

export function survivesRewind({ type, data }: TaskEvent): boolean {
  if (type === "checkpoint.saved") return data.cause === "baseline" || data.isPatch === true;
  return SURVIVORS.has(type);
}

/**
 * The events that still count. Reads backwards, so that a rewind to a step which an earlier rewind had
 * dropped brings that step back.
 */
export function withoutRewound(events: readonly TaskEvent[]): TaskEvent[] {
  const kept: TaskEvent[] = [];
  let countsThrough = Number.POSITIVE_INFINITY;
  for (const event of events.toReversed()) {
    const counts = event.seq <= countsThrough;
    if (counts && event.type === "task.rewound") countsThrough = event.data.toSeq;
    if (counts || survivesRewind(event)) kept.push(event);
  }
  return kept.reverse();
}
