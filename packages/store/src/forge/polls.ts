import type { Database } from "../database.ts";
import { NO_FORGE } from "./connection.ts";
import { addJobs, type NewForgeJob } from "./jobs.ts";

/** How long a repo is left to the worker that polls it. */
const HELD_SECONDS = 300;

export interface HeldPoll {
  repoId: string;
  /** Also tells this holder from a later one. */
  pollHeldUntil: Date;
  last: { place: string; cursor: string } | null;
}

/** Lets one worker at a time poll a repo. */
export class ForgePolls {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async take(): Promise<HeldPoll[]> {
    const rows = await this.#db.$queryRaw<(Omit<HeldPoll, "last"> & { pollCursor: string | null })[]>`
      UPDATE forges SET "pollHeldUntil" = now() + ${HELD_SECONDS}::int * interval '1 second'
      WHERE triggers = 'polling' AND type IS DISTINCT FROM ${NO_FORGE}
        AND "pollAt" <= now() AND ("pollHeldUntil" IS NULL OR "pollHeldUntil" <= now())
      RETURNING "repoId", "pollHeldUntil", "pollCursor"`;
    return rows.map(({ pollCursor, ...held }) => ({ ...held, last: JSON.parse(pollCursor ?? "null") }));
  }

  /** The cursor moves together with the jobs for what it passed. */
  async release(
    { repoId, pollHeldUntil }: HeldPoll,
    pollAt: Date,
    found?: { last: NonNullable<HeldPoll["last"]>; jobs: NewForgeJob[] },
  ): Promise<void> {
    await this.#db.$transaction(async (tx) => {
      const { count } = await tx.forge.updateMany({
        where: { repoId, pollHeldUntil },
        data: { pollHeldUntil: null, pollAt, pollCursor: found && JSON.stringify(found.last) },
      });
      if (count > 0 && found) await addJobs(tx, { repoId, place: found.last.place }, found.jobs);
    });
  }
}
