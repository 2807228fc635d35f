/** Stops waiting for `work` at the deadline or on an abort. The work itself goes on. */
export async function withDeadline<Value>(
  work: Promise<Value>,
  limit: { ms: number; what: string; signal?: AbortSignal | undefined },
): Promise<Value> {
  const { ms, what, signal } = limit;
  const cutOff = Promise.withResolvers<never>();
  const timer = setTimeout(() => cutOff.reject(new Error(`${what} took more than ${ms / 1000} s.`)), ms);
  const onAbort = (): void => cutOff.reject(signal?.reason);
  if (signal?.aborted) onAbort();
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work, cutOff.promise]);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
