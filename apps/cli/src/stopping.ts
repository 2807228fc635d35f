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
