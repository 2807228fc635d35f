import type { Task } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { type Attendance, follow } from "./follow.ts";
import { paintFor } from "./output.ts";
import type { WatchOptions } from "./task-options.ts";
import { Transcript } from "./transcript.ts";

export function showsProgress({ quiet, progress }: WatchOptions): boolean {
  return progress === true || (!quiet && process.stderr.isTTY === true);
}

/** For what a person likes to see go by, and a script does not. */
export function progressTeller(options: WatchOptions): (message: string) => void {
  const paint = paintFor(process.stderr);
  return (message) => showsProgress(options) && process.stderr.write(`${paint(message, "dim")}\n`);
}

/** Follows what happens after the request that gave `task`, with the progress on standard error. */
export function watch(
  client: NightjarClient,
  task: Task,
  options: WatchOptions & { attendance: Attendance; signal: AbortSignal },
): Promise<Task> {
  return follow(client, task, {
    ...options.attendance,
    after: task.lastSeq,
    signal: options.signal,
    transcript: showsProgress(options) ? new Transcript(paintFor(process.stderr)) : null,
    show: (text) => void process.stderr.write(text),
  });
}
