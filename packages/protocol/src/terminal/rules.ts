import type { Repo } from "../repos.ts";
import type { ServerPolicy } from "../server-policy.ts";

/** Why nobody may have a terminal in this repo, if that is so. */
export function terminalRefusal(
  { allowTerminal }: Pick<ServerPolicy, "allowTerminal">,
  { needsOtherApprover }: Pick<Repo, "needsOtherApprover">,
): string | null {
  if (!allowTerminal) return "An admin has switched terminals off.";
  return needsOtherApprover
    ? "This repo needs another person's approval, which commands in a terminal would skip."
    : null;
}
