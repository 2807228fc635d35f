import type {
  AuditChange,
  AuditEntry,
  AuditFilterOptions,
  AuditQuery,
  Named,
  Page,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { type AuditEntry as EntryRow, Prisma } from "../../generated/client.ts";
import { type Database, readPage } from "../database.ts";
import { equalTo, findIds } from "./find.ts";
import { latestNameOf, toldApart } from "./names.ts";
import { type NewAuditEntry, recordAudit } from "./record.ts";

function toEntry(row: EntryRow): AuditEntry {
  const { id, tokenId, action, teamId, repoId } = row;
  return {
    id,
    at: row.at.toISOString(),
    actor: { id: row.actorId, name: row.actorName },
    tokenId,
    action,
    target: { kind: row.targetKind, id: row.targetId, name: row.targetName },
    teamId,
    repoId,
    changes: (row.changes as AuditChange[]).map(({ field, from, to }) => ({ field, from, to })),
  };
}

function firstIdAt(time: string): string {
  return newId({ msecs: Math.max(0, Date.parse(time)), seq: 0, random: new Uint8Array(16) });
}

/** Hops along the column's index, where DISTINCT would read every row. */
function valuesOf(column: "action" | "actorId"): Prisma.Sql {
  const name = Prisma.raw(`"${column}"`);
  return Prisma.sql`
    WITH RECURSIVE hop(value) AS (
      SELECT min(${name}) FROM audit_entries
      UNION ALL
      SELECT (SELECT min(${name}) FROM audit_entries WHERE ${name} > value) FROM hop WHERE value IS NOT NULL
    ) SELECT value FROM hop WHERE value IS NOT NULL`;
}

/** Who asked for, approved or changed what. */
export class Audit {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  record(entry: NewAuditEntry): Promise<void> {
    return recordAudit(this.#db, entry);
  }

  list(query: AuditQuery): Promise<Page<AuditEntry>> {
    const { q, from, to, after, actorId, tokenId, action, targetId, teamId, repoId } = query;
    return readPage(
      query,
      async ({ orderBy, take }) => {
        const ids = await findIds(this.#db, {
          table: "audit_entries",
          range: [
            after && Prisma.sql`id < ${after}::uuid`,
            from && Prisma.sql`id >= ${firstIdAt(from)}::uuid`,
            to && Prisma.sql`id < ${firstIdAt(to)}::uuid`,
          ],
          where: equalTo({ actorId, tokenId, action, targetId, teamId, repoId }),
          q,
          limit: take,
        });
        return this.#db.auditEntry.findMany({ where: { id: { in: ids } }, orderBy });
      },
      toEntry,
    );
  }

  async filterOptions(): Promise<AuditFilterOptions> {
    const actions = await this.#db.$queryRaw<{ value: string }[]>(valuesOf("action"));
    const actors = await this.#db.$queryRaw<Named[]>`
      SELECT value AS id, ${latestNameOf(Prisma.sql`value`)} AS name FROM (${valuesOf("actorId")}) actors`;
    return { actors: toldApart(actors), actions: actions.map(({ value }) => value) };
  }
}
