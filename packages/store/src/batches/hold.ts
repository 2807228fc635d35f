import type { Reason } from "@nightjar/protocol";
import type { LockedLog } from "../log/locked-log.ts";

/** Whatever queues a task that its batch has not let go, such as a message or a retry, it goes on waiting. */
export async function keepHeld(log: LockedLog): Promise<void> {
  if (!log.statusChanged || log.progress.status !== "queued") return;
  const [entry] = await log.tx.$queryRaw<{ reason: Reason }[]>`
    SELECT hold AS reason FROM batch_entries entry JOIN tasks ON tasks.id = "taskId"
    WHERE "taskId" = ${log.taskId} AND hold IS NOT NULL AND tasks."batchId" = entry."batchId"`;
  if (entry) log.append({ type: "status.changed", data: { status: "waiting", reason: entry.reason } });
}
