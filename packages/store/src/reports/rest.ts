import type { EventData } from "@nightjar/protocol";
import type { Transaction } from "../database.ts";

interface Rest {
  seq: number;
  at: Date;
}

function stateOf({ status, reason, resumeAt }: EventData<"status.changed">): string | null {
  return status === "queued" || status === "running" ? null : `${status} ${reason?.code} ${resumeAt}`;
}

/**
 * The event with which a task came to the end or the wait that it is in. Null while it is at work. A terminal wakes
 * the task too, but one that leaves it as it was is only a look, and changes nothing here.
 */
export async function restOf(db: Transaction, taskId: string): Promise<Rest | null> {
  const events = await db.$queryRaw<(Rest & { type: string; change: string | null })[]>`
    SELECT seq, at, type, CASE type WHEN 'status.changed' THEN data END AS change FROM events
    WHERE "taskId" = ${taskId} AND type IN ('status.changed', 'terminal.opened', 'message.sent', 'model.replied')
    ORDER BY seq`;
  let rest = null as (Rest & { state: string }) | null;
  let isLook = false;
  for (const { seq, at, type, change } of events) {
    if (type === "terminal.opened") {
      isLook = rest !== null;
      continue;
    }
    const state = change && stateOf(JSON.parse(change));
    if (isLook && change && !state) continue;
    if (!state) rest = null;
    else if (!isLook || state !== rest?.state) rest = { seq, at, state };
    isLook = false;
  }
  return rest;
}
