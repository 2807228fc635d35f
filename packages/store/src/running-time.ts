import type { EventType, TaskEvent } from "@nightjar/protocol";

export const TIMING_EVENTS: EventType[] = [
  "status.changed",
  "terminal.opened",
  "terminal.started",
  "terminal.closed",
  "task.restored",
];

/**
 * How long a task has run, without a person's time in a terminal. A stretch that has not ended is counted only up to
 * the time `until`, if there is one.
 */
export function runningMs(events: TaskEvent[], until?: string): number {
  const timed = events.filter(({ type }) => TIMING_EVENTS.includes(type));
  let [totalMs, atEndMs] = [0, 0];
  let [isRunning, isTakenOver] = [false, false];
  for (const [index, { type, data, at }] of timed.entries()) {
    if (type === "status.changed") isRunning = data.status === "running";
    isTakenOver = type === "terminal.started";
    if (type === "terminal.opened" && data.endedAs) atEndMs = totalMs;
    if (type === "task.restored") totalMs = atEndMs;
    else if (isRunning && !isTakenOver)
      totalMs += Math.max(0, Date.parse(timed[index + 1]?.at ?? until ?? at) - Date.parse(at));
  }
  return totalMs;
}
