import {
  advance,
  EVENT_VERSION,
  type NewEvent,
  ROOT_AGENT,
  type TaskEvent,
  type TaskProgress,
} from "@nightjar/protocol";

/** Gives the event its place at the end of the log. */
export function numberEvent(
  before: TaskProgress,
  event: NewEvent,
  at: Date,
): { event: TaskEvent; progress: TaskProgress } {
  const envelope = { seq: before.lastSeq + 1, at: at.toISOString(), agentId: ROOT_AGENT, turn: 0 };
  const numbered: TaskEvent = { ...envelope, version: EVENT_VERSION, ...event };
  const progress = advance(before, numbered);
  return { event: { ...numbered, turn: progress.turn }, progress };
}
