import type { Reason } from "@nightjar/protocol";

const GIT_SAID = " Git said: ";

/** Whether the repo's page, with its URL, credential and environment, can mend it. */
export function isMendedInRepo({ code, cause }: Reason): boolean {
  return (
    ["setup", "image", "service"].includes(code) ||
    ["auth", "noSuchRepo", "unreachable"].includes(cause ?? "")
  );
}

/** Parts the service's advice from git's own words, which follow it. */
export function splitGitText(message: string): { advice: string; gitText?: string } {
  const at = message.indexOf(GIT_SAID);
  return at < 0
    ? { advice: message }
    : { advice: message.slice(0, at), gitText: message.slice(at + GIT_SAID.length) };
}
