import { ApiError, UnreachableError } from "./api-error.ts";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;
const TOO_MANY_REQUESTS = 429;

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
  { signal, offlineLimitMs }: { signal: AbortSignal; offlineLimitMs: number },
): Promise<Reply> {
  // Not the wall clock, by which a laptop that slept would give up as it wakes.
  let waitedMs = 0;
  for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS)) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (!mayPass(error) || waitedMs >= offlineLimitMs) throw error;
    }
    await pause(delayMs, signal);
    waitedMs += delayMs;
  }
}
