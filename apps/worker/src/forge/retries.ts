import { ForgeError } from "@nightjar/forges";

const FIRST_DELAY_MS = 2000;
const LONGEST_DELAY_MS = 30 * 60_000;
/** They span about an hour and a half. */
export const MAX_JOB_ATTEMPTS = 13;

export function mayPass({ kind }: ForgeError): boolean {
  return kind === "rateLimited" || kind === "unavailable";
}

/** After `delayMs`, or when the forge's rate limit ends if that is later. */
export function notBefore(error: unknown, delayMs: number): Date {
  const limitEndsMs = error instanceof ForgeError ? (error.retryAt?.getTime() ?? 0) : 0;
  return new Date(Math.max(Date.now() + delayMs, limitEndsMs));
}

/** Null when the job is given up. A refused token is tried again, since an admin may be replacing it. */
export function nextJobAttempt(error: unknown, attempts: number): Date | null {
  const isFinal = error instanceof ForgeError && !mayPass(error) && error.kind !== "auth";
  if (isFinal || attempts >= MAX_JOB_ATTEMPTS) return null;
  return notBefore(error, Math.min(FIRST_DELAY_MS * 2 ** (attempts - 1), LONGEST_DELAY_MS));
}
