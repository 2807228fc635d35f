import {
  type Actor,
  BATCH_LIMITS,
  BATCH_WAIT_CODES,
  type Batch,
  type BatchCounts,
  type BatchStatus,
  type Reason,
} from "@nightjar/protocol";
import type { Batch as BatchRow } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";
import { isOverdue, isSpent } from "./stop.ts";

const HOUR_MS = 3_600_000;
const QUARTER_HOUR_MS = HOUR_MS / 4;
const LONGEST_EXTENSION_MS = 24 * HOUR_MS;
/** On what the remaining tasks are expected to cost. */
const BUDGET_MARGIN = 1.25;

interface Totals extends BatchCounts {
  id: string;
  now: Date;
  spentUsd: number;
  unpricedCalls: number;
  toReview: number;
  /** The mean cost of a finished task. */
  typicalUsd: number | null;
  stoppedBy: Reason | null;
}

function readTotals(db: Transaction, ids: string[]): Promise<Totals[]> {
  return db.$queryRaw`
    SELECT batch.id, clock_timestamp() AS now, spent.*, counted.* FROM batches batch,
      LATERAL (
        SELECT coalesce(sum(usd), 0) AS "spentUsd", coalesce(sum("unpricedCalls"), 0)::int AS "unpricedCalls"
        FROM spend WHERE "batchId" = batch.id) spent,
      LATERAL (
        SELECT count(*) FILTER (WHERE status = 'waiting' AND code = ANY(${BATCH_WAIT_CODES}))::int AS held,
          count(*) FILTER (WHERE status = 'waiting' AND code <> ALL(${BATCH_WAIT_CODES})
            OR code = 'tooLarge')::int AS waiting,
          count(*) FILTER (WHERE status = 'queued' AND code <> 'tooLarge')::int AS queued,
          count(*) FILTER (WHERE status = 'running')::int AS running,
          count(*) FILTER (WHERE status = 'finished')::int AS finished,
          count(*) FILTER (WHERE status = 'failed')::int AS failed,
          count(*) FILTER (WHERE status = 'cancelled')::int AS cancelled,
          count(*) FILTER (WHERE progress->>'commit' <> coalesce("goneAtCommit", '')
            AND coalesce(progress->'pullRequest'->>'state', 'open') = 'open')::int AS "toReview",
          avg((progress->'usage'->>'knownUsd')::float8) FILTER (WHERE status = 'finished') AS "typicalUsd",
          jsonb_agg(progress->'reason') FILTER (WHERE code IN ('batchBudget', 'batchDeadline'))->0 AS "stoppedBy"
        FROM tasks task LEFT JOIN batch_entries entry ON entry."taskId" = task.id,
          coalesce(progress->'reason'->>'code', '') AS code
        WHERE task."batchId" = batch.id) counted
    WHERE batch.id = ANY(${ids})`;
}

function statusOf({ cancelledAt, endedAt, startAt }: BatchRow, totals: Totals): BatchStatus {
  const { held, waiting, queued, running, stoppedBy, now } = totals;
  if (cancelledAt && held + waiting + queued === 0) return "cancelled";
  if (queued + running > 0) return "running";
  if (stoppedBy) return "stopped";
  if (held + waiting === 0) return "finished";
  if (endedAt) return "waiting";
  return startAt > now ? "scheduled" : "running";
}

/** As long again as the batch had, and enough money for the rest at the rate so far. */
function proposalFor(row: BatchRow, totals: Totals): NonNullable<Batch["proposal"]> {
  const { now, spentUsd, typicalUsd, held, waiting, queued, running } = totals;
  const allowance = { ...row, now, spentUsd };
  const hadMs = Number(row.deadline) - Number(row.startAt);
  const until = Number(now) + Math.min(Math.max(hadMs, HOUR_MS), LONGEST_EXTENSION_MS);
  const neededUsd = typicalUsd ? typicalUsd * (held + waiting + queued + running) * BUDGET_MARGIN : spentUsd;
  return {
    ...(isOverdue(allowance) && {
      deadline: new Date(Math.ceil(until / QUARTER_HOUR_MS) * QUARTER_HOUR_MS).toISOString(),
    }),
    ...(isSpent(allowance) && { maxUsd: Math.min(Math.ceil(spentUsd + neededUsd), BATCH_LIMITS.usd) }),
  };
}

function toBatch(row: BatchRow, totals: Totals): Batch {
  const { id, teamId, name, scheduleId, maxUsd, maxToReview, maxRunning } = row;
  const {
    id: _id,
    now: _now,
    typicalUsd: _usd,
    spentUsd,
    unpricedCalls,
    toReview,
    stoppedBy,
    ...counts
  } = totals;
  return {
    ...{ id, teamId, name, scheduleId, maxUsd, maxToReview, maxRunning },
    ...{ spentUsd, unpricedCalls, toReview, stoppedBy, counts },
    status: statusOf(row, totals),
    proposal: stoppedBy && proposalFor(row, totals),
    createdBy: row.createdBy as Actor,
    createdAt: row.createdAt.toISOString(),
    startAt: row.startAt.toISOString(),
    deadline: row.deadline?.toISOString() ?? null,
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

export async function summarise(db: Transaction, rows: BatchRow[]): Promise<Batch[]> {
  const ids = rows.map(({ id }) => id);
  const totals = await readTotals(db, ids);
  return rows.flatMap((row) => totals.filter(({ id }) => id === row.id).map((each) => toBatch(row, each)));
}
