import { constants } from "node:os";
import type { Ending } from "./wire.ts";

/** What a handler has besides its request. */
export interface CallContext {
  input: AsyncIterable<Buffer>;
  send(bytes: Uint8Array): Promise<void>;
  signal: AbortSignal;
}

export function expectedFailure(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** Calls `stop` at the deadline or on an abort, until the returned function is called. */
export function stopWhenDue(
  timeoutMs: number,
  signal: AbortSignal,
  stop: (ending: Ending) => void,
): () => void {
  const timer = setTimeout(stop, timeoutMs, "timedOut");
  const onAbort = (): void => stop("aborted");
  if (signal.aborted) onAbort();
  signal.addEventListener("abort", onAbort);
  return () => {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  };
}

/** As a shell reports it: 128 plus the number of a fatal signal. */
export function exitStatus(code: number | null, signal: NodeJS.Signals | null): number | null {
  return signal === null ? code : 128 + constants.signals[signal];
}
