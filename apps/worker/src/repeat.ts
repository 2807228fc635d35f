import { setTimeout as sleep } from "node:timers/promises";

/** Runs `chore` now and then again after each pause, until the signal aborts. A failure only costs that round. */
export async function repeat(
  chore: () => Promise<unknown>,
  { pauseMs, signal, onError }: { pauseMs: number; signal: AbortSignal; onError(error: unknown): void },
): Promise<void> {
  while (!signal.aborted) {
    await chore().catch(onError);
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}

/** Repeats a chore until the worker stops. `what` completes "could not …" in the log. */
export type Every = (pauseMs: number, what: string, chore: () => Promise<unknown>) => Promise<void>;
