import type { Registry, WorkerInfo } from "@nightjar/protocol";
import { type Database, databaseTime } from "./database.ts";

export const WORKER_REPORT_MS = 3000;
const SILENT_FOR_MS = 5 * WORKER_REPORT_MS;

/** Which workers are alive, by their own reports. */
export class Workers {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async report(worker: Omit<WorkerInfo, "seenAt">): Promise<void> {
    const row = { ...worker, seenAt: await databaseTime(this.#db) };
    await this.#db.worker.upsert({ where: { id: worker.id }, create: row, update: row });
  }

  /** Also forgets the workers that died without saying so. */
  async leave(id: string): Promise<void> {
    await this.#db.worker.deleteMany({
      where: { OR: [{ id }, { seenAt: { lte: await this.#aliveSince() } }] },
    });
  }

  async alive(): Promise<WorkerInfo[]> {
    const where = { seenAt: { gt: await this.#aliveSince() } };
    const rows = await this.#db.worker.findMany({ where, orderBy: { id: "asc" } });
    return rows.map((row) => ({
      ...row,
      cpus: row.cpus ?? undefined,
      memoryMb: row.memoryMb ?? undefined,
      registries: row.registries as Registry[],
      seenAt: row.seenAt.toISOString(),
    }));
  }

  async #aliveSince(): Promise<Date> {
    return new Date((await databaseTime(this.#db)).getTime() - SILENT_FOR_MS);
  }
}
