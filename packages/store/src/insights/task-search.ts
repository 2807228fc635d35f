import { type TaskQuery, UNSTARTED_CODES } from "@nightjar/protocol";
import { Prisma } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import type { TeamScope } from "../owners.ts";
import { equalTo, findIds, inTeams } from "./find.ts";

/** An approval has a time at which it goes on by itself too, but only by being refused. */
const NEEDS_PERSON = Prisma.sql`id IN (
  SELECT id FROM tasks, coalesce(progress->'reason'->>'code', '') code
  WHERE status = 'waiting' AND code <> ALL(${UNSTARTED_CODES}::text[]) AND ("resumeAt" IS NULL OR code = 'approval'))`;

/** The ids of a page's tasks and one more. Undefined when the indexes of `tasks` itself can answer the query. */
export async function searchTasks(
  db: Database,
  query: TaskQuery,
  teams: TeamScope,
): Promise<string[] | undefined> {
  const { q, verdict, model, userId, waitingFor, from, to, after, limit } = query;
  const { kind = "task", status, teamId, repoId, batchId } = query;
  if (![q, verdict, model, userId, waitingFor, from, to].some(Boolean)) return undefined;
  return findIds(db, {
    table: "task_facts",
    range: [after && Prisma.sql`id < ${after}`],
    where: [
      Prisma.sql`words IS NOT NULL`,
      inTeams(teams),
      waitingFor && NEEDS_PERSON,
      from && Prisma.sql`"createdAt" >= to_timestamp(${Date.parse(from) / 1000}::float8)`,
      to && Prisma.sql`"createdAt" < to_timestamp(${Date.parse(to) / 1000}::float8)`,
      ...equalTo({ kind, status, teamId, repoId, batchId, userId, verdict, model: model || undefined }),
    ],
    q,
    limit: limit + 1,
  });
}
