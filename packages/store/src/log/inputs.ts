import type { EventType } from "@nightjar/protocol";

/** What people send. A worker cannot let go of a task while one of these is unread. */
const INPUTS: ReadonlySet<EventType> = new Set<EventType>([
  "message.sent",
  "cancel.requested",
  "retry.requested",
  "compaction.requested",
  "update.requested",
  "delivery.requested",
  "task.updated",
  "approval.decided",
  "terminal.opened",
  "terminal.handedBack",
]);

export function isInput(type: EventType): boolean {
  return INPUTS.has(type);
}
