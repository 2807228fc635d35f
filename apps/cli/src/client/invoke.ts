import { setTimeout as sleep } from "node:timers/promises";
import { aborted } from "node:util";
import { ApiError } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { EXIT, Interrupted, UsageError } from "./exit-codes.ts";
import { explain } from "./server.ts";

/** Time for the work to notice a stop itself, and say what becomes of its task. */
const GRACE_MS = 700;

const FLAGS = new Map([
  ["maxUsd", "--max-usd"],
  ["limits.maxUsd", "--max-usd"],
  ["limits.maxSteps", "--max-steps"],
  ["limits.maxMinutes", "--max-minutes"],
  ["maxRunning", "--max-running"],
  ["maxToReview", "--max-to-review"],
  ["baseBranch", "--base"],
  ["startAt", "--start"],
  ["answers", "--answer"],
  ...["mode", "model", "scope", "note", "name", "deadline", "limit"].map(
    (name) => [name, `--${name}`] as const,
  ),
]);

/** The server names a request's fields, where the person typed flags. */
function inWords(error: unknown): string {
  const faults = (error instanceof ApiError && error.problem.errors) || [];
  if (!faults.some(({ field }) => FLAGS.has(field))) return explain(error);
  return faults.map(({ field, message }) => `${FLAGS.get(field) ?? field}: ${message}`).join("\n");
}

/** For work that takes no signal, such as a request or a read from a pipe. */
export function untilStopped<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  const stopped = aborted(signal, work).then(async () => {
    await sleep(GRACE_MS);
    throw signal.reason;
  });
  return Promise.race([work, stopped]);
}

/** Turns the end of a command's work into words and an exit code. */
export async function invoke(work: Promise<void>, signal: AbortSignal): Promise<void> {
  try {
    await work;
  } catch (error) {
    // A reader such as `head` has had all that it wanted.
    if ((error as NodeJS.ErrnoException).code === "EPIPE") return;
    tell(signal.aborted && !(error instanceof Interrupted) ? "Stopped." : inWords(error));
    const isInterrupted = signal.aborted || error instanceof Interrupted;
    process.exitCode = isInterrupted
      ? EXIT.interrupted
      : error instanceof UsageError
        ? EXIT.usage
        : EXIT.error;
  }
}
