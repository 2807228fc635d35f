import { PROOF_EVENTS, type Proof, proofOf, type WhichProof } from "@nightjar/protocol";
import type { Database } from "./database.ts";
import { toEvent } from "./log/read.ts";
import type { Tasks } from "./tasks.ts";

/** Tests can depend on the date or on a registry, so a result does not stand for good. */
const BASE_RUN_MS = 86_400_000;

function oldestBaseRun(): Date {
  return new Date(Date.now() - BASE_RUN_MS);
}

export class Proofs {
  readonly #db: Database;
  readonly #tasks: Tasks;

  constructor(db: Database, tasks: Tasks) {
    this.#db = db;
    this.#tasks = tasks;
  }

  async get(taskId: string, which?: WhichProof): Promise<Proof> {
    const task = await this.#tasks.get(taskId);
    const refused = { type: "tool.finished", data: { contains: '"outcome":"denied"' } };
    const rows = await this.#db.event.findMany({
      where: { taskId, seq: { lte: task.lastSeq }, OR: [{ type: { in: PROOF_EVENTS } }, refused] },
      orderBy: { seq: "asc" },
    });
    return proofOf(task, rows.map(toEvent), which);
  }

  /** What a check gave on a base, for any task of the repo. */
  async baseRun(repoId: string, key: string): Promise<string | null> {
    const row = await this.#db.baseRun.findFirst({
      where: { repoId, key, createdAt: { gt: oldestBaseRun() } },
    });
    return row?.record ?? null;
  }

  async saveBaseRun(repoId: string, key: string, record: string): Promise<void> {
    await this.#db.baseRun.deleteMany({ where: { createdAt: { lte: oldestBaseRun() } } });
    await this.#db.baseRun.createMany({ data: { repoId, key, record }, skipDuplicates: true });
  }
}
