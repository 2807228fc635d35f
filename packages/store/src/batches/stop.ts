import { type Reason, usesUp } from "@nightjar/protocol";
import type { Transaction } from "../database.ts";

export interface Allowance {
  now: Date;
  deadline: Date | null;
  maxUsd: number | null;
  spentUsd: number;
}

const DEADLINE_PASSED: Reason = {
  code: "batchDeadline",
  message: "The batch's deadline has passed. Resume the batch to go on.",
};

export function isSpent({ maxUsd, spentUsd }: Allowance): boolean {
  return maxUsd !== null && usesUp(spentUsd, maxUsd);
}

export function isOverdue({ deadline, now }: Allowance): boolean {
  return deadline !== null && deadline <= now;
}

/** The deadline is for the night's work: a follow-up, which people send in the morning, is not held to it. */
export function stopFor(allowance: Allowance, turn: number): Reason | null {
  if (isSpent(allowance)) {
    const budget = allowance.maxUsd?.toLocaleString("en", { style: "currency", currency: "USD" });
    return { code: "batchBudget", message: `The batch has spent its ${budget}. Resume the batch to go on.` };
  }
  return turn === 1 && isOverdue(allowance) ? DEADLINE_PASSED : null;
}

/** Why a task of this batch may not call a model now, in this turn. */
export async function batchStop(db: Transaction, batchId: string, turn = 1): Promise<Reason | null> {
  const [allowance] = await db.$queryRaw<Allowance[]>`
    SELECT clock_timestamp() AS now, deadline, "maxUsd",
      (SELECT coalesce(sum(usd), 0) FROM spend WHERE "batchId" = batches.id) AS "spentUsd"
    FROM batches WHERE id = ${batchId}`;
  return allowance ? stopFor(allowance, turn) : null;
}
