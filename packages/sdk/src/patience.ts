import { ApiError, UnreachableError } from "./api-error.ts";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;
const TOO_MANY_REQUESTS = 429;
const DEFAULT_OFFLINE_LIMIT_MS = 15 * 60_000;
/** Fetch gives up after this long, so an attempt that took longer spanned a laptop's sleep. */
const LONGEST_ATTEMPT_MS = 5 * 60_000;

export interface Patience {
  signal: AbortSignal;
  /** How long the service may stay away. 15 minutes by default. */
  offlineLimitMs?: number;
}

/** For a reply that is of no use once the signal has aborted. */
export function unlessAborted<Reply>(reply: Promise<Reply>, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal.reason);
    signal.addEventListener("abort", leave);
    reply.then(resolve, reject).finally(() => signal.removeEventListener("abort", leave));
  });
}

/** Resolves early when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(done, signal.aborted ? 0 : ms);
    function done(): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", done);
      resolve();
    }
    signal.addEventListener("abort", done);
  });
}

/** A proxy answers 502 to 504 while the service behind it restarts. */
function mayPass(error: unknown): boolean {
  if (error instanceof ApiError) return error.status >= 500 || error.status === TOO_MANY_REQUESTS;
  return error instanceof UnreachableError;
}

/** Repeats a call, which must be safe to repeat, for as long as the service is away, up to a limit. */
export async function patiently<Reply>(
  call: () => Promise<Reply>,
  { signal, offlineLimitMs = DEFAULT_OFFLINE_LIMIT_MS }: Patience,
): Promise<Reply> {
  // Not the wall clock, by which a laptop that slept would give up as it wakes.
  let waitedMs = 0;
  for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS)) {
    signal.throwIfAborted();
    const startedAt = performance.now();
    try {
      return await call();
    } catch (error) {
      if (!mayPass(error) || waitedMs >= offlineLimitMs) throw error;
      waitedMs += Math.min(performance.now() - startedAt, LONGEST_ATTEMPT_MS);
    }
    await pause(delayMs, signal);
    waitedMs += delayMs;
  }
}
