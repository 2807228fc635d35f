import type { TaskEvent } from "@nightjar/protocol";
import type { Approvals } from "./approvals.ts";
import { type Database, databaseTime } from "./database.ts";
import type { LockedLog } from "./log/locked-log.ts";
import { type LogWriter, QUEUED } from "./log/log-writer.ts";
import type { TaskQueue } from "./queue.ts";
import { nextInLine, type QueuedTask, waitsForRoom } from "./queue-order.ts";
import { Room } from "./room.ts";
import { ENDED } from "./tasks.ts";

/** A task that brings its worker down every time must not bring down all of them for ever. */
export const MAX_LOST_LEASES = 8;
/** Leaves a new task's own job the time to arrive. */
const JOB_GRACE_MS = 3000;
const DAY_MS = 86_400_000;

async function takeBackLease(log: LockedLog): Promise<void> {
  const { lease } = log;
  if (log.progress.status !== "running" || (lease.leaseExpiresAt ?? log.now) > log.now) return;
  lease.leaseGeneration += 1;
  lease.leaseExpiresAt = null;
  lease.lostLeases += 1;
  if (lease.lostLeases < MAX_LOST_LEASES) {
    const reason = { code: "workerLost", message: "Its worker stopped answering. Another will take over." };
    log.append({ type: "status.changed", data: { status: "queued", reason } });
    return;
  }
  lease.lostLeases = 0;
  await log.voidApprovals();
  const message = `${MAX_LOST_LEASES} workers in a row stopped on this task before it made a step. See their logs.`;
  log.append({ type: "status.changed", data: { status: "failed", reason: { code: "internal", message } } });
}

function resumeIfDue(log: LockedLog): void {
  const { status, resumeAt } = log.progress;
  if (status === "waiting" && resumeAt !== null && new Date(resumeAt) <= log.now) log.append(QUEUED);
}

/** Brings the queue in line with Postgres. Any number of processes may run it at once. */
export class Reconciler {
  readonly room: Room;
  readonly #db: Database;
  readonly #writer: LogWriter;
  readonly #queue: TaskQueue;
  readonly #approvals: Approvals;

  constructor(db: Database, writer: LogWriter, queue: TaskQueue, approvals: Approvals) {
    this.room = new Room(db, writer);
    this.#db = db;
    this.#writer = writer;
    this.#queue = queue;
    this.#approvals = approvals;
  }

  /**
   * Takes back lapsed leases, wakes tasks whose time has come, and refuses overdue approvals. Resolves with
   * what the first two appended, by task.
   */
  async applyDeadlines(): Promise<Map<string, TaskEvent[]>> {
    // A row that a frozen worker has locked is skipped, so that it holds up no other task.
    const due = await this.#db.$queryRaw<{ id: string; status: string }[]>`
      SELECT id, status FROM tasks
      WHERE (status = 'running' AND "leaseExpiresAt" <= now()) OR (status = 'waiting' AND "resumeAt" <= now())
      FOR NO KEY UPDATE SKIP LOCKED`;
    const appended = new Map<string, TaskEvent[]>();
    for (const { id, status } of due) {
      const log = await this.#writer.change(id, status === "running" ? takeBackLease : resumeIfDue);
      appended.set(id, log.appended);
    }
    await this.#approvals.expireOverdue();
    return appended;
  }

  nextInLine(): Promise<QueuedTask[]> {
    return nextInLine(this.#db);
  }

  /** Enqueues the tasks that are next in line and have no job. Resolves with how many wait for one to be taken. */
  async restoreJobs(): Promise<number> {
    const before = new Date((await databaseTime(this.#db)).getTime() - JOB_GRACE_MS);
    const due = (await this.nextInLine()).filter(
      ({ reason, updatedAt }) => updatedAt <= before && !waitsForRoom(reason),
    );
    if (due.length === 0) return 0;
    const withJob = await this.#queue.waitingTaskIds();
    for (const { id } of due) if (!withJob.has(id)) await this.#queue.offer(id);
    return due.length;
  }

  async deleteEndedTasks(olderThanDays: number): Promise<void> {
    const before = new Date((await databaseTime(this.#db)).getTime() - olderThanDays * DAY_MS);
    await this.#db.task.deleteMany({
      where: { status: ENDED, updatedAt: { lt: before } },
    });
  }
}
