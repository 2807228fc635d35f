import type { NewEvent } from "@nightjar/protocol";
import type { Database, Transaction } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import type { TaskQueue } from "../queue.ts";
import { REPO_BUSY, waitsForRoom } from "../queue-order.ts";
import { LockedLog } from "./locked-log.ts";

export const QUEUED: NewEvent = { type: "status.changed", data: { status: "queued", reason: null } };

/** Queues a task that no worker holds or is about to. */
export function wake(log: LockedLog): void {
  if (log.progress.status !== "running" && log.progress.status !== "queued") log.append(QUEUED);
}

/** For changes inside a caller's transaction. A worker that was woken before its commit would find nothing to do. */
export async function offerAfterCommit<Result>(
  db: Database,
  queue: Pick<TaskQueue, "offer">,
  work: (tx: Database, writer: LogWriter) => Promise<Result>,
): Promise<Result> {
  const taskIds: string[] = [];
  const later = { offer: async (taskId: string) => void taskIds.push(taskId) };
  // Prisma turns the transactions that `work` opens into savepoints of this one.
  const result = await db.$transaction((tx) => work(tx as Database, new LogWriter(tx as Database, later)));
  for (const taskId of taskIds) await queue.offer(taskId);
  return result;
}

/** Commits a change to a log, and then wakes a worker if the change queued the task. */
export class LogWriter {
  readonly #db: Database;
  readonly #queue: Pick<TaskQueue, "offer">;

  constructor(db: Database, queue: Pick<TaskQueue, "offer">) {
    this.#db = db;
    this.#queue = queue;
  }

  /** `prepare` runs first in the same transaction, to make the task's row. */
  async change(
    taskId: string,
    change: (log: LockedLog) => void | Promise<void>,
    prepare?: (tx: Transaction) => Promise<unknown>,
  ): Promise<LockedLog> {
    const log = await this.#db.$transaction(async (tx) => {
      await prepare?.(tx);
      return LockedLog.change(tx, taskId, change);
    });
    await this.offer(log);
    return log;
  }

  /** For a change that has been committed. */
  async offer({ taskId, progress: { status, reason }, statusChanged }: LockedLog): Promise<void> {
    const isHeld = waitsForRoom(reason) || reason?.code === REPO_BUSY;
    if (statusChanged && status === "queued" && !isHeld) await this.#queue.offer(taskId);
  }

  /** For a task that was found earlier, and may have been deleted since. Null when it was. */
  async changeIfThere(
    taskId: string,
    change: (log: LockedLog) => void | Promise<void>,
  ): Promise<LockedLog | null> {
    try {
      return await this.change(taskId, change);
    } catch (error) {
      if (error instanceof NotFoundError) return null;
      throw error;
    }
  }
}
