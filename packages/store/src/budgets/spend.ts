import { Prisma } from "../../generated/client.ts";
import type { LockedLog } from "../log/locked-log.ts";

/** Any event with a `usage` is a model call. `task` is a table that holds only the task's row. */
export function spendStatements(
  { appended, progress, now }: Pick<LockedLog, "appended" | "progress" | "now">,
  task: Prisma.Sql,
): Prisma.Sql[] {
  return appended.flatMap(({ data }) => {
    if (!("usage" in data) || !data.usage || data.usage.usd === 0) return [];
    const { usd } = data.usage;
    return Prisma.sql`
      INSERT INTO spend ("taskId", model, at, "teamId", "repoId", "userId", "batchId", usd, "unpricedCalls")
      SELECT id, ${("model" in data && data.model) || progress.model},
             date_bin('15 minutes', ${now}::timestamptz, 'epoch'), "teamId", "repoId", "createdById", "batchId",
             ${usd ?? 0}::float8, ${usd === null ? 1 : 0}::int
      FROM ${task}
      ON CONFLICT ("taskId", model, at) DO UPDATE
      SET usd = spend.usd + excluded.usd, "unpricedCalls" = spend."unpricedCalls" + excluded."unpricedCalls"`;
  });
}

/** A fork's copied events do not pass through here. */
export async function recordSpend(log: LockedLog): Promise<void> {
  const task = Prisma.sql`(SELECT * FROM tasks WHERE id = ${log.taskId}) task`;
  for (const statement of spendStatements(log, task)) await log.tx.$executeRaw(statement);
}
