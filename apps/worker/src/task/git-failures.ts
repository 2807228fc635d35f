import { failWith, type Pause, waitFor } from "@nightjar/agent";
import type { GitError } from "@nightjar/workspace";

const FIRST_DELAY_MS = 2000;
const LONGEST_DELAY_MS = 30 * 60_000;
/** They span about five hours. */
const MAX_ATTEMPTS = 20;

/** When to try a remote again after `failures` in a row. Null when it is left to a person. */
export function backOff(failures: number, notBefore?: Date | null): string | null {
  if (failures >= MAX_ATTEMPTS) return null;
  const delayMs = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  return new Date(Math.max(Date.now() + delayMs, notBefore?.getTime() ?? 0)).toISOString();
}

export function nextAttemptAt({ code }: GitError, failures: number): string | null {
  return code === "unreachable" || code === "busy" ? backOff(failures) : null;
}

/** For a failure outside delivery. Only a repo that has been reached before is waited for: a new one is likelier mistyped. */
export function pauseForGitError(error: GitError, earlierFailures: number, wasReached: boolean): Pause {
  const { code, messageWithDetail: message } = error;
  if (code === "baseGone") return failWith("baseGone", message);
  const retryAt = (wasReached || earlierFailures < 2) && nextAttemptAt(error, earlierFailures + 1);
  return retryAt ? waitFor("repoUnreachable", message, retryAt, code) : failWith("repo", message, code);
}
