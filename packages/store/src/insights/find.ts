import { Prisma } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";
import type { TeamScope } from "../owners.ts";
import { matching } from "./words.ts";

const RECENT_ROWS = 4000;

/** One that is not SQL is left out. */
export type Condition = Prisma.Sql | "" | false | undefined;

export function allOf(conditions: Condition[]): Prisma.Sql {
  return Prisma.join([Prisma.sql`true`, ...conditions.filter((each) => typeof each === "object")], " AND ");
}

/** The keys are the names of columns, and must not come from a request. */
export function equalTo(values: Record<string, string | undefined>): Condition[] {
  return Object.entries(values).map(
    ([column, value]) => value !== undefined && Prisma.sql`${Prisma.raw(`"${column}"`)} = ${value}`,
  );
}

export function inTeams(teams: TeamScope): Condition {
  return teams && Prisma.sql`"teamId" = ANY(${teams}::text[])`;
}

interface Search {
  table: "task_facts" | "audit_entries";
  /** Conditions on `id` alone. */
  range: Condition[];
  where: Condition[];
  q: string | undefined;
  limit: number;
}

/**
 * The ids of the newest rows that match. Postgres cannot tell how common the start of a word is, and would walk
 * the whole table for a rare one. So the latest rows are tried first, and the index of words if they hold too few.
 */
export async function findIds(db: Transaction, { table, range, where, q, limit }: Search): Promise<string[]> {
  const rows = Prisma.sql`${Prisma.raw(table)} WHERE ${allOf(range)}`;
  const newest = async (source: Prisma.Sql): Promise<string[]> => {
    const found = await db.$queryRaw<
      { id: string }[]
    >`SELECT id FROM ${source} ORDER BY id DESC LIMIT ${limit}`;
    return found.map(({ id }) => id);
  };
  if (!q?.trim()) return newest(Prisma.sql`${rows} AND ${allOf(where)}`);
  const wanted = allOf([...where, matching(q)]);
  const recent = await newest(
    Prisma.sql`(SELECT * FROM ${rows} ORDER BY id DESC LIMIT ${RECENT_ROWS}) recent WHERE ${wanted}`,
  );
  if (recent.length === limit) return recent;
  // OFFSET keeps the order and the limit from the planner.
  return newest(Prisma.sql`(SELECT id FROM ${rows} AND ${wanted} OFFSET 0) matches`);
}
