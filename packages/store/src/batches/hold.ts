import type { Reason, TaskStatus } from "@nightjar/protocol";
import type { LockedLog } from "../log/locked-log.ts";
import { NEXT_TURN } from "./plan.ts";

/** From these a task's first turn goes on as if it started anew. A follow-up has a person waiting for it. */
const INTERRUPTED: TaskStatus[] = ["waiting", "failed", "cancelled"];

/**
 * Whatever queues a task that its batch has not let go, such as a message or a retry, it goes on waiting. Under a
 * limit or a budget so does one that was interrupted, since one decision can wake all of a batch's tasks.
 */
export async function keepHeld(log: LockedLog, before: TaskStatus): Promise<void> {
  const { status, terminal, endedAs } = log.progress;
  // A person waits for a terminal, and a batch would never let go of a task that it takes for ended.
  if (log.isLetGo || !log.statusChanged || status !== "queued" || terminal || endedAs) return;
  const [entry] = await log.tx.$queryRaw<{ hold: Reason | null; isPaced: boolean }[]>`
    SELECT hold, num_nonnulls(batch."maxRunning", batch."maxUsd") > 0 AS "isPaced"
    FROM batch_entries entry JOIN tasks ON tasks.id = "taskId" JOIN batches batch ON batch.id = entry."batchId"
    WHERE "taskId" = ${log.taskId} AND tasks."batchId" = batch.id`;
  const needsTurn = entry?.isPaced && log.progress.turn === 1 && INTERRUPTED.includes(before);
  const reason = entry?.hold ?? (needsTurn ? NEXT_TURN : null);
  if (reason) log.append({ type: "status.changed", data: { status: "waiting", reason } });
}
