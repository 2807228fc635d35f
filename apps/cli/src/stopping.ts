import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const LAST_WORDS_MS = 1000;

/**
 * Aborts when the process is asked to end. A repeated signal is no sign of impatience: one Ctrl-C can
 * arrive from the terminal and again from each wrapper.
 */
export function watchForStop(): AbortSignal {
  const stopping = new AbortController();
  // `disconnect` means that a parent which started us with a channel has died.
  for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) {
    process.on(event, () => stopping.abort(new Error("Stopped.")));
  }
  // A closed terminal must not break off the hand-over.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  return stopping.signal;
}

/** Rejects with the first error that nothing else handled. */
export function firstCrash(onCrash: (error: Error) => void): Promise<never> {
  return new Promise((_, reject) => {
    process.on("uncaughtException", (error) => {
      onCrash(error);
      reject(new Error("Nightjar met an error that it cannot go on from. The log has the details."));
    });
  });
}

/** `process.exit` drops what a slow pipe has not taken yet. Once asked to stop, we wait for no reader. */
export async function drainOutput(signal: AbortSignal): Promise<void> {
  const streams = [process.stdout, process.stderr];
  const drained = Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
  const stopped = signal.aborted ? Promise.resolve() : once(signal, "abort");
  await Promise.race([drained, stopped.then(() => sleep(LAST_WORDS_MS))]);
}
