import type { Reason } from "@nightjar/protocol";
import type { LockedLog } from "../log/locked-log.ts";

/** Whatever queues a task that its batch has not let go, such as a message or a retry, it goes on waiting. */
export async function keepHeld(log: LockedLog): Promise<void> {
  if (!log.statusChanged || log.progress.status !== "queued") return;
  const entry = await log.tx.batchEntry.findUnique({ where: { taskId: log.taskId }, select: { hold: true } });
  if (entry?.hold)
    log.append({ type: "status.changed", data: { status: "waiting", reason: entry.hold as Reason } });
}
