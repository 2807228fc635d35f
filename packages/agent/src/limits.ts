import { type TaskLimits, usesUp } from "@nightjar/protocol";
import { type Pause, waitFor } from "./pause.ts";
import type { Ledger } from "./state/ledger.ts";

const RAISE_IT = "Raise the limit to go on.";

export function reachedTimeLimit({ maxMinutes }: TaskLimits, ledger: Ledger): Pause | null {
  if (ledger.runningMs < maxMinutes * 60_000) return null;
  return waitFor("maxMinutes", `The task has reached its time limit of ${maxMinutes} min. ${RAISE_IT}`);
}

export function reachedStepLimit({ maxSteps }: TaskLimits, ledger: Ledger): Pause | null {
  if (ledger.steps < maxSteps) return null;
  return waitFor("maxSteps", `The task has reached its step limit of ${maxSteps}. ${RAISE_IT}`);
}

/** Whether the model may take another step. */
export function hasBudgetLeft(limits: TaskLimits, ledger: Ledger): boolean {
  return [reachedStepLimit, reachedTimeLimit, reachedSpendLimit].every((reached) => !reached(limits, ledger));
}

export function reachedSpendLimit({ maxUsd }: TaskLimits, { usd }: Ledger): Pause | null {
  if (maxUsd === null || !usesUp(usd, maxUsd)) return null;
  return waitFor("maxUsd", `The task has spent $${usd.toFixed(2)}, and its limit is $${maxUsd}. ${RAISE_IT}`);
}
