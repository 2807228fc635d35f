import type { Pause } from "@nightjar/agent";
import type { LeftOut, Verdict } from "@nightjar/protocol";
import type { Journal } from "./journal.ts";
import type { WorkState } from "./work-state.ts";

/** Stands in `leftOut` for the agent's own commits, which are never delivered anyway. */
const COMMITS = ".git";

/** What setup made is no part of the work, so it does not matter that it was left out. */
export function leftOutByAgent({ baseline, checkpoint }: WorkState): LeftOut[] {
  const harmless = new Set([COMMITS, ...(baseline?.leftOut ?? []).map(({ path }) => path)]);
  return checkpoint?.leftOut.filter(({ path }) => !harmless.has(path)) ?? [];
}

/** Of a turn whose delivery is done. */
export function verdictOn({ work, proof }: Journal): Verdict {
  if (proof.pushedVerdict) return proof.pushedVerdict;
  if (work.turnDroppedChanges || leftOutByAgent(work).length > 0) return "review";
  return work.turnHasCommit ? "unchecked" : "noChange";
}

export function finishTurn(summary: string, verdict: Verdict): Pause {
  return [
    { type: "turn.finished", data: { summary, verdict } },
    { type: "status.changed", data: { status: "finished", reason: null } },
  ];
}
