import type { LockedLog } from "../log/locked-log.ts";

/** Any event with a `usage` is a model call. A fork's copied events do not pass through here. */
export async function recordSpend({ tx, taskId, appended, progress, now }: LockedLog): Promise<void> {
  for (const { data } of appended) {
    if (!("usage" in data) || !data.usage || data.usage.usd === 0) continue;
    const { usd } = data.usage;
    await tx.$executeRaw`
      INSERT INTO spend ("taskId", model, at, "teamId", "repoId", "userId", "batchId", usd, "unpricedCalls")
      SELECT id, ${("model" in data && data.model) || progress.model},
             date_bin('15 minutes', ${now}::timestamptz, 'epoch'), "teamId", "repoId", "createdById", "batchId",
             ${usd ?? 0}::float8, ${usd === null ? 1 : 0}::int
      FROM tasks WHERE id = ${taskId}
      ON CONFLICT ("taskId", model, at) DO UPDATE
      SET usd = spend.usd + excluded.usd, "unpricedCalls" = spend."unpricedCalls" + excluded."unpricedCalls"`;
  }
}
