import type { TaskQuery } from "@nightjar/protocol";
import { Prisma } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import type { TeamScope } from "../owners.ts";
import { equalTo, findIds, inTeams } from "./find.ts";

/** The ids of a page's tasks and one more. Undefined when the indexes of `tasks` itself can answer the query. */
export async function searchTasks(
  db: Database,
  query: TaskQuery,
  teams: TeamScope,
): Promise<string[] | undefined> {
  const { q, verdict, model, userId, from, to, after, limit } = query;
  const { kind = "task", status, teamId, repoId, batchId } = query;
  if (![q, verdict, model, userId, from, to].some(Boolean)) return undefined;
  return findIds(db, {
    table: "task_facts",
    range: [after && Prisma.sql`id < ${after}`],
    where: [
      Prisma.sql`words IS NOT NULL`,
      inTeams(teams),
      from && Prisma.sql`"createdAt" >= to_timestamp(${Date.parse(from) / 1000}::float8)`,
      to && Prisma.sql`"createdAt" < to_timestamp(${Date.parse(to) / 1000}::float8)`,
      ...equalTo({ kind, status, teamId, repoId, batchId, userId, verdict, model: model || undefined }),
    ],
    q,
    limit: limit + 1,
  });
}
