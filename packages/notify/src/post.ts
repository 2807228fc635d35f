export const SEND_TIMEOUT_MS = 15_000;

export interface Attempt {
  ok: boolean;
  message: string;
  /** Another attempt would end the same. */
  isFinal?: boolean;
}

/** Follows no redirect, which could lead anywhere, and reads no reply. `status` is missing when none came. */
export async function post(
  url: string,
  headers: Record<string, string>,
  body: string | Uint8Array<ArrayBuffer>,
): Promise<Attempt & { status?: number }> {
  const signal = AbortSignal.timeout(SEND_TIMEOUT_MS);
  try {
    const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal });
    await response.body?.cancel();
    const { ok, status } = response;
    const advice = status >= 300 && status < 400 ? " Redirects are not followed." : "";
    return { ok, status, message: `It answered ${status}.${advice}` };
  } catch (error) {
    if (signal.aborted)
      return { ok: false, message: `It did not answer within ${SEND_TIMEOUT_MS / 1000} seconds.` };
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return { ok: false, message: `It could not be reached: ${cause.message || cause.code}` };
  }
}
