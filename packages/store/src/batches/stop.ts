import type { Reason } from "@nightjar/protocol";
import type { Transaction } from "../database.ts";

/** Why a task of this batch may not call a model now. */
export async function batchStop(_db: Transaction, _batchId: string): Promise<Reason | null> {
  return null;
}
