import { type Budget, usesUp } from "@nightjar/protocol";
import { Prisma } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";

type Row = Omit<Budget, "startsAt" | "endsAt" | "state"> & { startsAt: Date; endsAt: Date };

function stateOf({ spentUsd, limitUsd, warnAtPercent }: Row): Budget["state"] {
  if (usesUp(spentUsd, limitUsd)) return "usedUp";
  return usesUp(spentUsd, (limitUsd * warnAtPercent) / 100) ? "warning" : "ok";
}

/** The budgets that meet a condition on `b`, each with what was spent in its present period. One query. */
export async function readBudgets(db: Transaction, condition: Prisma.Sql, at?: Date): Promise<Budget[]> {
  // Where midnight comes twice, Postgres means the second. Until then the period before goes on.
  // Times are compared in pairs, or the planner takes the index on time alone and reads everyone's spend each time.
  const rows = await db.$queryRaw<Row[]>`
    SELECT b.*, coalesce(teams.name, users.name) AS name, span.*, spent.*
    FROM budgets b
    LEFT JOIN teams ON teams.id = b."teamId"
    LEFT JOIN users ON users.id = b."userId",
    LATERAL (SELECT coalesce(${at ?? null}::timestamptz, now()) AS moment, ('1 ' || b.period)::interval AS length) given,
    LATERAL (SELECT date_trunc(b.period, moment AT TIME ZONE b."timeZone") AS midnight) local,
    LATERAL (
      SELECT CASE WHEN midnight AT TIME ZONE b."timeZone" > moment THEN midnight - length ELSE midnight END AS start
    ) present,
    LATERAL (
      SELECT start AT TIME ZONE b."timeZone" AS "startsAt", (start + length) AT TIME ZONE b."timeZone" AS "endsAt"
    ) span,
    LATERAL (
      SELECT coalesce(sum(usd), 0) AS "spentUsd", coalesce(sum("unpricedCalls"), 0)::int AS "unpricedCalls"
      FROM (
        SELECT usd, "unpricedCalls" FROM spend
        WHERE "teamId" = b."teamId" AND ("teamId", at) >= (b."teamId", "startsAt") AND ("teamId", at) < (b."teamId", "endsAt")
        UNION ALL
        SELECT usd, "unpricedCalls" FROM spend
        WHERE "userId" = b."userId" AND ("userId", at) >= (b."userId", "startsAt") AND ("userId", at) < (b."userId", "endsAt")
      ) calls
    ) spent
    WHERE coalesce(teams.id, users.id) IS NOT NULL AND (${condition})
    ORDER BY b."teamId" IS NULL, name, b."teamId", b."userId", b.period`;
  return rows.map((row) => ({
    ...row,
    startsAt: row.startsAt.toISOString(),
    endsAt: row.endsAt.toISOString(),
    state: stateOf(row),
  }));
}

export function heldBy(teamIds: string[], userIds: string[]): Prisma.Sql {
  return Prisma.sql`b."teamId" = ANY(${teamIds}::text[]) OR b."userId" = ANY(${userIds}::text[])`;
}
