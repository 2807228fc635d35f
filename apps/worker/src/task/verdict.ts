import type { Verdict } from "@nightjar/protocol";
import type { WorkState } from "./work-state.ts";

/** Stands in `leftOut` for the agent's own commits, which are never delivered anyway. */
const COMMITS = ".git";

/** What setup made is no part of the work, so it does not matter that it was left out. */
export function verdictOn({ baseline, checkpoint, turnHasCommit, turnDroppedChanges }: WorkState): Verdict {
  const harmless = new Set([COMMITS, ...(baseline?.leftOut ?? []).map(({ path }) => path)]);
  if (turnDroppedChanges || checkpoint?.leftOut.some(({ path }) => !harmless.has(path))) return "review";
  return turnHasCommit ? "unchecked" : "noChange";
}
