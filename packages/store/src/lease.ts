import { randomUUID } from "node:crypto";
import { hasEnded, type NewEvent, type TaskEvent } from "@nightjar/protocol";
import pRetry from "p-retry";
import type { Database } from "./database.ts";
import { LeaseLostError, NotFoundError } from "./errors.ts";
import type { LockedLog } from "./log/locked-log.ts";
import { type Append, type Blob, LogTail } from "./log/log-tail.ts";
import { type LogWriter, QUEUED } from "./log/log-writer.ts";
import { readEvents } from "./log/read.ts";
import { takeTurn } from "./queue-order.ts";

export type { Blob };

interface LeaseParts {
  db: Database;
  writer: LogWriter;
  taskId: string;
  ttlMs: number;
}

/**
 * A worker's right to append to one task's log. Each method that reads or appends resolves with the events
 * that the holder has not seen yet, its own and people's. Calls must not overlap, other than `renew` and `saveDiff`.
 */
export class Lease {
  readonly taskId: string;
  readonly generation: number;
  readonly #parts: LeaseParts;
  #seenSeq = 0;
  /** Null while the log is known to have grown since the holder's last append. */
  #tail: LogTail | null = null;

  private constructor(parts: LeaseParts, generation: number) {
    this.#parts = parts;
    this.taskId = parts.taskId;
    this.generation = generation;
  }

  /** Null unless the task is queued and its repo is below its limit: another worker may have come first. */
  static async acquire(parts: LeaseParts): Promise<Lease | null> {
    const log = await parts.writer.changeIfThere(parts.taskId, async (log) => {
      if (log.progress.status !== "queued" || !(await takeTurn(log))) return;
      log.lease.leaseGeneration += 1;
      log.lease.leaseExpiresAt = new Date(log.now.getTime() + parts.ttlMs);
      log.append({ type: "status.changed", data: { status: "running", reason: null } });
    });
    return log?.statusChanged ? new Lease(parts, log.lease.leaseGeneration) : null;
  }

  async read(): Promise<TaskEvent[]> {
    const events = await this.withRetries(() => readEvents(this.#parts.db, this.taskId, this.#seenSeq));
    if (events.length > 0) this.#tail = null;
    return this.#see(events);
  }

  /** The events and their blobs become durable together. */
  async append(events: NewEvent[], blobs: Blob[] = []): Promise<TaskEvent[]> {
    const append = { id: randomUUID(), events, blobs };
    // After a failure the lock is taken, under which the id tells whether it was committed all the same.
    const appended = await this.#tail?.append(append).catch(() => null);
    return appended ? this.#see(appended) : this.#appendLocked(append);
  }

  #appendLocked({ id, events, blobs }: Append): Promise<TaskEvent[]> {
    return this.#fenced(async (log) => {
      if (blobs.length > 0) {
        const data = blobs.map(({ id, bytes }) => ({
          taskId: this.taskId,
          id,
          bytes: new Uint8Array(bytes),
        }));
        await log.tx.blob.createMany({ data, skipDuplicates: true });
      }
      if (events.some(({ type }) => type === "model.replied")) log.lease.lostLeases = 0;
      log.append(...events);
    }, id);
  }

  /**
   * Appends the events, of which the last changes the status, and lets go. Does neither if input has
   * arrived since `decidedAtSeq`, the last event that the holder's decision took into account.
   */
  release(events: NewEvent[], decidedAtSeq: number): Promise<TaskEvent[]> {
    return this.#fenced(async (log) => {
      if (log.lastInputSeq > decidedAtSeq) return;
      log.append(...events);
      if (hasEnded(log.progress.status)) await log.voidApprovals();
      log.lease.leaseExpiresAt = null;
      log.lease.lostLeases = 0;
    });
  }

  /** Puts the task back in the queue, for a worker that is shutting down. */
  async handOver(): Promise<void> {
    await this.#fenced((log) => {
      log.append(QUEUED);
      log.lease.leaseExpiresAt = null;
    });
  }

  /** False once the lease is lost. */
  async renew(): Promise<boolean> {
    const { db, ttlMs } = this.#parts;
    const renewed = await db.$executeRaw`
      UPDATE tasks SET "leaseExpiresAt" = clock_timestamp() + ${ttlMs}::float8 * interval '1 millisecond'
      WHERE id = ${this.taskId} AND "leaseGeneration" = ${this.generation} AND status = 'running'`;
    return renewed === 1;
  }

  async saveDiff(bytes: Uint8Array, sinceLastTurn: Uint8Array | null = null): Promise<void> {
    await this.withRetries(
      () => this.#parts.db.$executeRaw`
        INSERT INTO diffs ("taskId", bytes, "sinceLastTurn")
        SELECT id, ${bytes}, ${sinceLastTurn}::bytea
        FROM tasks WHERE id = ${this.taskId} AND "leaseGeneration" = ${this.generation} FOR SHARE
        ON CONFLICT ("taskId") DO UPDATE SET bytes = excluded.bytes, "sinceLastTurn" = excluded."sinceLastTurn"`,
    );
  }

  /** Rides out a database restart, for as long as the lease could still be held. */
  withRetries<Result>(attempt: () => Promise<Result>): Promise<Result> {
    return pRetry(attempt, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 100,
      maxTimeout: 1000,
      maxRetryTime: 2 * this.#parts.ttlMs,
      shouldRetry: ({ error }) => !(error instanceof LeaseLostError || error instanceof NotFoundError),
    });
  }

  async #fenced(
    change: (log: LockedLog) => void | Promise<void>,
    appendId: string = randomUUID(),
  ): Promise<TaskEvent[]> {
    this.#tail = null;
    const unseen = await this.withRetries(async () => {
      let earlier: TaskEvent[] = [];
      const written = await this.#parts.writer.change(this.taskId, async (log) => {
        // A connection can break after the commit and before its answer.
        const alreadyCommitted = log.lease.lastAppendId === appendId;
        const isHeld = log.lease.leaseGeneration === this.generation && log.progress.status === "running";
        if (!isHeld && !alreadyCommitted) throw new LeaseLostError();
        if (log.progress.lastSeq > this.#seenSeq)
          earlier = await readEvents(log.tx, this.taskId, this.#seenSeq);
        if (alreadyCommitted) return;
        log.lease.lastAppendId = appendId;
        await change(log);
      });
      // After a repeat, the row can be another holder's by now.
      if (written.lease.leaseGeneration === this.generation)
        this.#tail = new LogTail(this.#parts.db, written);
      return [...earlier, ...written.appended];
    });
    return this.#see(unseen);
  }

  #see(events: TaskEvent[]): TaskEvent[] {
    this.#seenSeq = events.at(-1)?.seq ?? this.#seenSeq;
    return events;
  }
}
