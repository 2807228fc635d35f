import type { Database } from "../database.ts";
import type { Secrets } from "../secrets.ts";

const HELD_SECONDS = 45;
/** Slack repeats an event for five minutes, and for a day if the app has delayed events on. */
const KEPT_MS = 3 * 86_400_000;

export interface SlackJob<Work> {
  id: string;
  work: Work;
  attempts: number;
}

function ownerOf(id: string): string {
  return `Slack job ${id}`;
}

/** What came from Slack, stored before it is acknowledged, and the private replies to it. */
export class SlackJobs {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** A repeat of an id changes nothing. The work is sealed, since no repo's secrets are masked in it yet. */
  async add(
    workspaceId: string,
    { id, lane, work }: { id: string; lane: string; work: object },
  ): Promise<void> {
    const data = { id, workspaceId, lane, sealedWork: this.#seal(id, work) };
    await this.#db.slackJob.createMany({ data, skipDuplicates: true });
  }

  /** Replies wait while Slack has asked for a rest. What people did does not. */
  async take<Work>(kind: "deed" | "reply"): Promise<SlackJob<Work> | null> {
    const [row] = await this.#db.$queryRaw<{ id: string; sealedWork: string; attempts: number }[]>`
      UPDATE slack_jobs SET "runAt" = now() + ${HELD_SECONDS}::int * interval '1 second', attempts = attempts + 1
      WHERE id = (
        SELECT id FROM slack_jobs job
        WHERE "runAt" <= now() AND (lane IS NULL) = ${kind === "reply"}
          AND (lane IS NOT NULL OR (SELECT "pausedUntil" <= now() FROM slack_connection))
          AND NOT EXISTS (
            SELECT FROM slack_jobs WHERE "runAt" IS NOT NULL AND lane = job.lane AND position < job.position)
        ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING id, "sealedWork", attempts`;
    if (!row) return null;
    const { id, sealedWork, attempts } = row;
    return { id, attempts, work: JSON.parse(this.#secrets.open(sealedWork, ownerOf(id))) };
  }

  async finish(id: string): Promise<void> {
    await this.#db.slackJob.updateMany({ where: { id }, data: { runAt: null, sealedWork: null } });
  }

  /** What was refused stays refused, however long it takes to say so. */
  async turnIntoReply(id: string, reply: object): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE slack_jobs SET lane = NULL, "sealedWork" = ${this.#seal(id, reply)}, "runAt" = now(), attempts = 0
      WHERE id = ${id} AND "runAt" IS NOT NULL`;
  }

  async postpone(id: string, seconds: number): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE slack_jobs SET "runAt" = now() + ${seconds}::float8 * interval '1 second'
      WHERE id = ${id} AND "runAt" IS NOT NULL`;
  }

  async prune(): Promise<void> {
    const createdAt = { lt: new Date(Date.now() - KEPT_MS) };
    await this.#db.slackJob.deleteMany({ where: { runAt: null, createdAt } });
  }

  #seal(id: string, work: object): string {
    return this.#secrets.seal(JSON.stringify(work), ownerOf(id));
  }
}
