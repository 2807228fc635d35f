import { setTimeout as sleep } from "node:timers/promises";
import { aborted } from "node:util";
import { tell } from "../terminal.ts";
import { EXIT, Interrupted, UsageError } from "./exit-codes.ts";
import { explain } from "./server.ts";

/** Time for the work to notice a stop itself, and say what becomes of its task. */
const GRACE_MS = 700;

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
    tell(signal.aborted && !(error instanceof Interrupted) ? "Stopped." : explain(error));
    const isInterrupted = signal.aborted || error instanceof Interrupted;
    process.exitCode = isInterrupted
      ? EXIT.interrupted
      : error instanceof UsageError
        ? EXIT.usage
        : EXIT.error;
  }
}
