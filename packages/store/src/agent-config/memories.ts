import { MEMORY_LIMITS, type Memory, type MemoryChange, type Page, type PageQuery } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { MemoryChange as Row } from "../../generated/client.ts";
import type { Database, Transaction } from "../database.ts";
import { lockRepo } from "../lock-repo.ts";

export interface StoredChange extends Omit<MemoryChange, "added" | "removed"> {
  before: string;
  text: string;
}

type Cause = Partial<Pick<MemoryChange, "task" | "by" | "reverts">>;

function toChange({ id, version, before, text, task, by, reverts, createdAt }: Row): StoredChange {
  return { id, version, before, text, task, by, reverts, at: createdAt.toISOString() } as StoredChange;
}

async function latest(db: Transaction, repoId: string): Promise<Memory> {
  const select = { text: true, version: true };
  const row = await db.memoryChange.findFirst({ where: { repoId }, orderBy: { version: "desc" }, select });
  return row ?? { text: "", version: 0 };
}

export class Memories {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get(repoId: string): Promise<Memory> {
    return latest(this.#db, repoId);
  }

  async change(repoId: string, which: { id: string } | { version: number }): Promise<StoredChange | null> {
    const row = await this.#db.memoryChange.findFirst({ where: { repoId, ...which } });
    return row && toChange(row);
  }

  /** Newest first. By version, since ids follow the clocks of the machines that made them. */
  async changes(repoId: string, { after, limit }: PageQuery): Promise<Page<StoredChange>> {
    const last = after && (await this.change(repoId, { id: after }));
    const rows = await this.#db.memoryChange.findMany({
      where: { repoId, ...(after && { version: { lt: last ? last.version : 0 } }) },
      orderBy: { version: "desc" },
      take: limit + 1,
    });
    const items = rows.slice(0, limit).map(toChange);
    return { items, next: rows.length > limit ? (items.at(-1)?.id ?? null) : null };
  }

  /** `rewrite` gets the latest text while no other writer can. It may throw, and then nothing is changed. */
  update(repoId: string, { task, by, reverts }: Cause, rewrite: (text: string) => string): Promise<Memory> {
    return this.#db.$transaction(async (tx) => {
      await lockRepo(tx, repoId);
      const present = await latest(tx, repoId);
      const changed = { text: rewrite(present.text), version: present.version + 1 };
      if (changed.text === present.text) return present;
      await tx.memoryChange.create({
        data: {
          id: newId(),
          repoId,
          before: present.text,
          ...changed,
          task: task ?? undefined,
          by: by ?? undefined,
          reverts,
        },
      });
      await tx.memoryChange.deleteMany({
        where: { repoId, version: { lte: changed.version - MEMORY_LIMITS.keptChanges } },
      });
      return changed;
    });
  }
}
