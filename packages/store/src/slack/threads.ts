import type { EventOf, EventType, Task } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { SlackMessage } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { LeaseLostError } from "../errors.ts";
import { toEvent } from "../log/read.ts";

/** Renewed before each call to Slack, and well past the time that one may take. */
const HELD_SECONDS = 45;
/** Steps alone change a thread no more often. */
const PACE_SECONDS = 5;
/** A thread that has been still for longer is looked at again only once someone writes in it. */
const FOLLOWED_DAYS = 45;
const MAX_BACKOFF_SECONDS = 300;

/** What a thread shows at once. */
const LANDMARKS = [
  "status.changed",
  "approval.requested",
  "approval.decided",
  "approval.voided",
  "turn.finished",
  "task.restored",
  "pullRequest.saved",
] as const satisfies EventType[];

export interface ThreadPlace {
  channelId: string;
  threadTs: string;
}

interface Hold extends ThreadPlace {
  taskId: string;
  seq: number;
  holder: string;
}

/** One API's right to write in a thread. */
export class HeldThread {
  readonly #db: Database;
  readonly #holder: string;
  readonly taskId: string;
  readonly place: ThreadPlace;
  /** The thread shows the log up to here. */
  readonly seq: number;

  constructor(db: Database, { taskId, seq, holder, channelId, threadTs }: Hold) {
    this.#db = db;
    this.#holder = holder;
    this.taskId = taskId;
    this.place = { channelId, threadTs };
    this.seq = seq;
  }

  /** From the start of the log, since a result goes back to its turn's verdict. */
  async landmarks(throughSeq: number): Promise<EventOf<(typeof LANDMARKS)[number]>[]> {
    const rows = await this.#db.event.findMany({
      where: {
        ...{ taskId: this.taskId, seq: { lte: throughSeq }, type: { in: [...LANDMARKS] } },
        OR: [
          { seq: { gt: this.seq } },
          { type: { in: ["status.changed", "task.restored", "turn.finished"] } },
        ],
      },
      orderBy: { seq: "asc" },
    });
    return rows.map(toEvent) as EventOf<(typeof LANDMARKS)[number]>[];
  }

  async latestCall(turn: number): Promise<EventOf<"tool.started"> | null> {
    const row = await this.#db.event.findFirst({
      where: { taskId: this.taskId, turn, type: "tool.started" },
      orderBy: { seq: "desc" },
    });
    return row && (toEvent(row) as EventOf<"tool.started">);
  }

  async messages(): Promise<Map<string, Pick<SlackMessage, "ts" | "digest">>> {
    const rows = await this.#db.slackMessage.findMany({ where: { taskId: this.taskId } });
    return new Map(rows.map((row) => [row.key, row]));
  }

  /** Also renews the hold, and throws if that has passed to another API. */
  async note(key: string, shown: Pick<SlackMessage, "ts" | "digest">): Promise<void> {
    const written = await this.#db.$executeRaw`
      WITH held AS (
        UPDATE slack_threads SET "dueAt" = now() + ${HELD_SECONDS}::int * interval '1 second'
        WHERE "taskId" = ${this.taskId} AND holder = ${this.#holder} RETURNING "taskId")
      INSERT INTO slack_messages ("taskId", key, ts, digest) SELECT "taskId", ${key}, ${shown.ts}, ${shown.digest} FROM held
      ON CONFLICT ("taskId", key) DO UPDATE SET ts = excluded.ts, digest = excluded.digest`;
    if (written === 0) throw new LeaseLostError();
  }

  async release(seq: number): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE slack_threads SET seq = ${seq}, "dueAt" = now(), holder = NULL, failures = 0
      WHERE "taskId" = ${this.taskId} AND holder = ${this.#holder}`;
  }

  async backOff(): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE slack_threads SET holder = NULL, failures = failures + 1,
        "dueAt" = now() + least(2 ^ least(failures, 20), ${MAX_BACKOFF_SECONDS}::int) * interval '1 second'
      WHERE "taskId" = ${this.taskId} AND holder = ${this.#holder}`;
  }
}

/** A thread goes silent when its task moves to another team, whose work the channel was never meant to see. */
export class SlackThreads {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async open(workspaceId: string, place: ThreadPlace, { id: taskId, teamId }: Task): Promise<void> {
    await this.#db.slackThread.deleteMany({ where: place });
    await this.#db.slackThread.create({ data: { ...place, workspaceId, taskId, teamId } });
  }

  async has(place: ThreadPlace): Promise<boolean> {
    return (await this.#db.slackThread.count({ where: place })) > 0;
  }

  /** The thread's task. Asking makes it a followed thread again. */
  async revisit({ channelId, threadTs }: ThreadPlace): Promise<string | undefined> {
    const [row] = await this.#db.$queryRaw<{ taskId: string }[]>`
      UPDATE slack_threads thread SET "dueAt" = greatest("dueAt", now()) FROM tasks
      WHERE "channelId" = ${channelId} AND "threadTs" = ${threadTs}
        AND tasks.id = "taskId" AND tasks."teamId" = thread."teamId"
      RETURNING "taskId"`;
    return row?.taskId;
  }

  /** A thread that is behind its task's log. */
  async take(): Promise<HeldThread | null> {
    const [hold] = await this.#db.$queryRaw<Hold[]>`
      UPDATE slack_threads SET holder = ${newId()}, "dueAt" = now() + ${HELD_SECONDS}::int * interval '1 second'
      WHERE "taskId" = (
        SELECT "taskId" FROM slack_threads thread
        WHERE "dueAt" BETWEEN now() - ${FOLLOWED_DAYS}::int * interval '1 day' AND now()
          AND (SELECT "pausedUntil" <= now() FROM slack_connection)
          AND EXISTS (
            SELECT FROM events JOIN tasks ON tasks.id = events."taskId"
            WHERE events."taskId" = thread."taskId" AND events.seq > thread.seq AND tasks."teamId" = thread."teamId"
              AND (type = ANY(${[...LANDMARKS]}::text[])
                OR thread."dueAt" <= now() - ${PACE_SECONDS}::int * interval '1 second')
            -- Keeps this one probe of the index for each thread, and never a scan of the events.
            OFFSET 0)
        ORDER BY "dueAt" LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING "taskId", seq, holder, "channelId", "threadTs"`;
    return hold ? new HeldThread(this.#db, hold) : null;
  }

  async prune(): Promise<void> {
    await this.#db.$executeRaw`
      DELETE FROM slack_threads thread
      WHERE NOT EXISTS (SELECT FROM tasks WHERE id = thread."taskId" AND "teamId" = thread."teamId")`;
  }
}
