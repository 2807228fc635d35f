import type { EventType, NewEvent, TaskEvent, TaskProgress } from "@nightjar/protocol";
import { Prisma } from "../../generated/client.ts";
import { spendStatements } from "../budgets/spend.ts";
import { type Database, PREPARED } from "../database.ts";
import { LOG_CHANNEL, type LogNotice } from "../feed/notices.ts";
import type { LockedLog } from "./locked-log.ts";
import { numberEvent } from "./numbering.ts";

/** The events of an ordinary step. Of all that derives from the log, only spend and the task's row heed them. */
const ROUTINE: ReadonlySet<EventType> = new Set<EventType>([
  "agent.started",
  "checkpoint.saved",
  "context.added",
  "environment.reused",
  "model.replied",
  "sandbox.started",
  "tool.finished",
  "tool.started",
]);

/** Each count of rows is another statement for a connection to keep. */
const MOST_ROWS = 6;

export interface Blob {
  id: string;
  bytes: Uint8Array;
}

export interface Append {
  id: string;
  events: NewEvent[];
  blobs: Blob[];
}

/**
 * The end of a log as its lease holder last wrote it. While nobody else has appended, that is all that routine
 * events need, so they commit in one statement and not in a transaction of six.
 */
export class LogTail {
  readonly #db: Database;
  readonly #notice: Omit<LogNotice, "lastSeq">;
  #progress: TaskProgress;
  #clock: { database: number; own: number };

  constructor(db: Database, { taskId, progress, lastInputSeq, lease, now }: LockedLog) {
    this.#db = db;
    this.#notice = { taskId, lastInputSeq, leaseGeneration: lease.leaseGeneration, statusChanged: false };
    this.#progress = progress;
    this.#clock = { database: now.getTime(), own: performance.now() };
  }

  /** Null, with nothing written, for other events, or when the log has grown or the lease is gone. */
  async append({ id, events, blobs }: Append): Promise<TaskEvent[] | null> {
    const replies = events.filter(({ type }) => type === "model.replied").length;
    // One statement cannot add to a row of spend twice.
    const fits = events.length > 0 && events.length + blobs.length <= MOST_ROWS && replies <= 1;
    if (!fits || !events.every(({ type }) => ROUTINE.has(type))) return null;
    // Counted on from a reading that has arrived, so it is never ahead of the database's clock.
    const now = new Date(this.#clock.database + performance.now() - this.#clock.own);
    let progress = this.#progress;
    const appended = events.map((each) => {
      const numbered = numberEvent(progress, each, now);
      progress = numbered.progress;
      return numbered.event;
    });
    const { taskId, leaseGeneration } = this.#notice;
    const held = Prisma.raw("held");
    const writes = [
      ...appended.map(
        ({ seq, type, at, agentId, turn, version, data }) => Prisma.sql`
          INSERT INTO events ("taskId", seq, type, at, "agentId", turn, version, data)
          SELECT id, ${seq}::int, ${type}, ${at}::timestamptz, ${agentId}, ${turn}::int, ${version}::int,
                 ${JSON.stringify(data)} FROM held`,
      ),
      ...blobs.map(
        (blob) => Prisma.sql`
          INSERT INTO blobs ("taskId", id, bytes) SELECT id, ${blob.id}, ${blob.bytes}::bytea FROM held
          ON CONFLICT DO NOTHING`,
      ),
      ...spendStatements({ appended, progress, now }, held),
    ];
    const [row] = await this.#db.$queryRaw<{ now: Date }[]>`${PREPARED}
      WITH held AS (
        UPDATE tasks SET
          progress = ${JSON.stringify(progress)}::jsonb, "updatedAt" = ${progress.updatedAt}::timestamptz,
          "lastAppendId" = ${id}, "lostLeases" = CASE WHEN ${replies > 0} THEN 0 ELSE "lostLeases" END
        WHERE id = ${taskId} AND "leaseGeneration" = ${leaseGeneration}
          AND progress->>'status' = 'running' AND (progress->>'lastSeq')::int = ${this.#progress.lastSeq}
        RETURNING id, "teamId", "repoId", "createdById", "batchId"
      ), ${Prisma.join(writes.map((write, index) => Prisma.sql`${Prisma.raw(`write${index}`)} AS (${write})`))}
      SELECT clock_timestamp() AS now,
             pg_notify(${LOG_CHANNEL}, ${JSON.stringify({ ...this.#notice, lastSeq: progress.lastSeq })})::text
      FROM held`;
    if (!row) return null;
    this.#progress = progress;
    this.#clock = { database: row.now.getTime(), own: performance.now() };
    return appended;
  }
}
