import type { Database } from "../database.ts";

/** Counts in fixed windows, by the database's clock, so that a limit holds across every API. */
export class SignInCounts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async add(key: string, windowSeconds: number): Promise<{ count: number; secondsLeft: number }> {
    await this.#db.$executeRaw`
      DELETE FROM sign_in_counts
      WHERE key IN (SELECT key FROM sign_in_counts WHERE "resetAt" <= now() FOR UPDATE SKIP LOCKED)`;
    const [row] = await this.#db.$queryRaw<[{ count: number; secondsLeft: number }]>`
      INSERT INTO sign_in_counts (key, count, "resetAt")
      VALUES (${key}, 1, now() + ${windowSeconds}::int * interval '1 second')
      ON CONFLICT (key) DO UPDATE SET count = sign_in_counts.count + 1
      RETURNING count, greatest(1, ceil(extract(epoch FROM "resetAt" - now())))::int AS "secondsLeft"`;
    return row;
  }

  async takeBack(key: string): Promise<void> {
    await this.#db.signInCount.updateMany({
      where: { key, count: { gt: 0 } },
      data: { count: { decrement: 1 } },
    });
  }
}
