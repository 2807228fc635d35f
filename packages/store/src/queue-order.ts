import type { Reason, WantedSize } from "@nightjar/protocol";
import { Prisma } from "../generated/client.ts";
import type { Transaction } from "./database.ts";
import type { LockedLog } from "./log/locked-log.ts";

/** A queued task with one of these reasons needs no job: workers look for it themselves. */
export const ROOM_CODES = ["noRoom", "tooLarge"];
export const REPO_BUSY = "repoBusy";

/** After this long with nothing running or started, a person's normal task competes with others' high ones. */
const OVERLOOKED_AFTER_MINUTES = 10;

/** Whom a task is run for. Those with no account, such as people on a forge, go by name. */
const REQUESTER = Prisma.sql`coalesce("createdById", "createdBy"->>'name')`;

export const FULL_REPOS = Prisma.sql`
  SELECT repos.id FROM tasks JOIN repos ON repos.id = "repoId"
  WHERE status = 'running' GROUP BY repos.id HAVING count(*) >= "maxRunning"`;

export interface QueuedTask extends WantedSize {
  id: string;
  reason: Reason | null;
  updatedAt: Date;
}

export function waitsForRoom(reason: Reason | null): boolean {
  return ROOM_CODES.includes(reason?.code ?? "");
}

/**
 * The task that each repo would start next, in the order in which workers take them. The others need no look: they
 * have the same size and the same limit. Each start changes the order.
 */
export function nextInLine(db: Transaction): Promise<QueuedTask[]> {
  // A task that a budget stopped before it did anything has had a lease, and still has not begun.
  return db.$queryRaw<QueuedTask[]>`
    WITH running AS (
      SELECT ${REQUESTER} AS requester, count(*) AS slots FROM tasks WHERE status = 'running' GROUP BY 1
    ), queued AS (
      SELECT id, "repoId", "createdAt", "updatedAt", progress->'reason' AS reason, ${REQUESTER} AS requester,
             kind = 'rehearsal' AS "isRehearsal",
             "leaseGeneration" > 0 AND
               ("lostLeases" > 0 OR progress->>'baseCommit' IS NOT NULL OR progress->>'steps' <> '0') AS "hasBegun",
             CASE progress->>'priority' WHEN 'high' THEN 2 WHEN 'low' THEN 0 ELSE 1 END AS priority
      FROM tasks WHERE status = 'queued' AND "repoId" NOT IN (${FULL_REPOS})
    ), placed AS (
      SELECT queued.*, row_number() OVER (
        ORDER BY "isRehearsal" DESC, "hasBegun" DESC,
          CASE
            WHEN priority = 1 AND slots IS NULL
              AND greatest("createdAt", turn.at) < now() - ${OVERLOOKED_AFTER_MINUTES}::int * interval '1 minute' THEN 2
            ELSE priority
          END DESC,
          slots NULLS FIRST, turn.at NULLS FIRST, priority DESC, id
      ) AS place
      FROM queued LEFT JOIN running USING (requester) LEFT JOIN queue_turns turn USING (requester)
    )
    SELECT first.id, reason, "updatedAt", cpus, "memoryMb"
    FROM (SELECT DISTINCT ON ("repoId") * FROM placed ORDER BY "repoId", place) first
    JOIN repos ON repos.id = "repoId"
    ORDER BY place`;
}

/** Counts a start against the task's requester. False, and nothing is counted, while its repo is at its limit. */
export async function takeTurn({ tx, taskId, repoId, now }: LockedLog): Promise<boolean> {
  // Starts in one repo go one by one. The count is a statement of its own, so that it sees the start before.
  const [repo] = await tx.$queryRaw<{ maxRunning: number }[]>`
    SELECT "maxRunning", pg_advisory_xact_lock(hashtextextended(id, 0))::text
    FROM repos WHERE id = ${repoId} AND "maxRunning" IS NOT NULL`;
  if (repo && (await tx.task.count({ where: { repoId, status: "running" } })) >= repo.maxRunning)
    return false;
  await tx.$executeRaw`
    INSERT INTO queue_turns (requester, at) SELECT ${REQUESTER}, ${now}::timestamptz FROM tasks WHERE id = ${taskId}
    ON CONFLICT (requester) DO UPDATE SET at = excluded.at`;
  return true;
}
