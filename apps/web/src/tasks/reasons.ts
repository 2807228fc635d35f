import type { Reason, Task } from "@nightjar/protocol";

const GIT_SAID = " Git said: ";

/**
 * Some waits have a time at which they go on by themselves, and still need a person: an approval is then only
 * refused, and a remote that has refused will refuse again.
 */
export function needsPerson({
  status,
  reason,
  resumeAt,
}: Pick<Task, "status" | "reason" | "resumeAt">): boolean {
  const wasRefused = reason?.cause !== undefined && reason.cause !== "unreachable";
  return status === "waiting" && (resumeAt === null || reason?.code === "approval" || wasRefused);
}

/** Whether the repo's page, with its URL, credential and setup command, can mend it. */
export function isMendedInRepo({ code, cause }: Reason): boolean {
  return code === "setup" || cause === "auth" || cause === "unreachable";
}

/** Parts the service's advice from git's own words, which follow it. */
export function splitGitText(message: string): { advice: string; gitText?: string } {
  const at = message.indexOf(GIT_SAID);
  return at < 0
    ? { advice: message }
    : { advice: message.slice(0, at), gitText: message.slice(at + GIT_SAID.length) };
}
