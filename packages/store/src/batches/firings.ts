import {
  type Actor,
  CATCH_UP_MINUTES,
  type Firing,
  grantsIn,
  type ModelConnection,
  type SchedulePlan,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Firing as FiringRow, Schedule as ScheduleRow } from "../../generated/client.ts";
import { type Database, databaseTime, type Transaction } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";
import { announce } from "../reports/announce.ts";
import { runAfter, type Timing } from "./cron.ts";
import { insertBatch } from "./insert.ts";

const MINUTE_MS = 60_000;
const FIRINGS_KEPT = 500;

type PricedModel = Pick<ModelConnection, "name" | "contextTokens" | "prices">;
/** The store has only the prices that an admin set, and not those of well-known models. */
export type DescribeModel = (model: PricedModel) => Pick<ModelConnection, "prices">;

type Outcome = Pick<Firing, "outcome" | "message"> & { batchId?: string };

export function toFiring({ id, dueAt, outcome, message, batchId }: FiringRow): Firing {
  return { id, dueAt: dueAt.toISOString(), outcome: outcome as Firing["outcome"], message, batchId };
}

export async function record(
  tx: Transaction,
  scheduleId: string,
  dueAt: Date,
  outcome: Outcome,
): Promise<Firing> {
  const row = await tx.firing.create({ data: { id: newId(), scheduleId, dueAt, ...outcome } });
  await tx.$executeRaw`
    DELETE FROM firings WHERE id IN (
      SELECT id FROM firings WHERE "scheduleId" = ${scheduleId} ORDER BY id DESC OFFSET ${FIRINGS_KEPT})`;
  return toFiring(row);
}

/**
 * Only a run's own work counts, and not a follow-up or a terminal on a task that had ended. Work behind a team's or a
 * person's budget goes on by itself.
 */
export async function isStillRunning(tx: Transaction, scheduleId: string): Promise<boolean> {
  const found = await tx.$executeRaw`
    WITH open AS (
      SELECT "batchId", progress->>'turn' <> '1' AS "isFollowUp",
        CASE status WHEN 'waiting' THEN "resumeAt" IS NOT NULL
          ELSE progress->'reason'->>'code' IS DISTINCT FROM 'tooLarge' END AS "goesOn"
      FROM tasks JOIN batches ON batches.id = "batchId"
      WHERE "scheduleId" = ${scheduleId} AND status IN ('queued', 'running', 'waiting') AND progress->>'endedAs' IS NULL)
    SELECT FROM open WHERE "goesOn" AND NOT "isFollowUp"
    UNION ALL
    SELECT FROM batches WHERE "scheduleId" = ${scheduleId} AND "endedAt" IS NULL
      AND id NOT IN (SELECT "batchId" FROM open WHERE "isFollowUp")`;
  return found > 0;
}

/** The default model, and a model's price, can change after the schedule was saved. */
async function checkPrices(tx: Transaction, batchId: string, describe: DescribeModel): Promise<void> {
  const models = await tx.$queryRaw<PricedModel[]>`
    SELECT name, "contextTokens", prices FROM models WHERE name IN (
      SELECT progress->>'model' FROM tasks JOIN batches ON batches.id = "batchId"
      WHERE "batchId" = ${batchId} AND "maxUsd" IS NOT NULL)`;
  const unpriced = models.find((model) => !describe(model).prices);
  if (unpriced)
    throw new InvalidFieldError("maxUsd", `cannot be kept to, since ${unpriced.name} has no price`);
}

/** A repo can come to need another person's approval after the schedule was saved. */
async function checkStandingPermissions(
  tx: Transaction,
  { tasks, mode, settings = {} }: SchedulePlan,
): Promise<void> {
  const skipsApprovals = mode === "auto" || mode === "bypassPermissions";
  if (!skipsApprovals && Object.values(grantsIn(settings)).flat().length === 0) return;
  const id = { in: tasks.map(({ repoId }) => repoId) };
  const repo = await tx.repo.findFirst({ where: { id, needsOtherApprover: true }, select: { name: true } });
  if (!repo) return;
  const message = `would answer approvals, which on ${repo.name} need another person`;
  throw new InvalidFieldError(skipsApprovals ? "mode" : "settings", message);
}

export async function makeBatch(
  tx: Transaction,
  schedule: ScheduleRow,
  now: Date,
  by: Actor,
): Promise<string> {
  const { id: scheduleId, teamId, name } = schedule;
  const { deadlineMinutes, ...plan } = schedule.plan as SchedulePlan;
  await checkStandingPermissions(tx, plan);
  const deadline = deadlineMinutes ? new Date(Number(now) + deadlineMinutes * MINUTE_MS).toISOString() : null;
  const writtenBy = schedule.writtenBy as Actor[];
  return insertBatch(tx, { ...plan, name, teamId, scheduleId, deadline, writtenBy }, by);
}

/** The admin token, which has neither an account nor a row, always may. */
async function authorMayMakeTasks(tx: Transaction, schedule: ScheduleRow, now: Date): Promise<boolean> {
  const { teamId, authorTokenId } = schedule;
  const { id } = schedule.author as Actor;
  if (authorTokenId) {
    const token = await tx.token.findUnique({ where: { id: authorTokenId } });
    const teamIds = token?.teamIds as string[] | null;
    if (!token || (token.expiresAt && token.expiresAt <= now) || teamIds?.includes(teamId) === false)
      return false;
  }
  // A service token is its own author.
  if (id === null || id === authorTokenId) return true;
  const OR = [{ role: "admin" }, { teams: { some: { teamId, role: "member" } } }];
  return (await tx.user.count({ where: { id, OR } })) > 0;
}

/** Pauses the schedule, since each later run would be refused too, and tells its team. */
async function refuse(tx: Transaction, schedule: ScheduleRow, message: string): Promise<Outcome> {
  const { id, teamId, name } = schedule;
  await tx.schedule.update({ where: { id }, data: { nextRunAt: null, trouble: message } });
  await announce(tx, {
    kind: "ending",
    key: `schedule:${id}:${schedule.nextRunAt?.toISOString()}`,
    teamId,
    userId: null,
    title: `The schedule “${name}” was paused`,
    text: message,
    path: "/schedules",
  });
  return { outcome: "refused", message };
}

async function run(
  tx: Transaction,
  schedule: ScheduleRow,
  now: Date,
  describe: DescribeModel,
): Promise<Outcome> {
  const author = schedule.author as Actor;
  if (!(await authorMayMakeTasks(tx, schedule, now)))
    return refuse(
      tx,
      schedule,
      `${author.name} may no longer make tasks in this team. Resume it to take it over.`,
    );
  if (await isStillRunning(tx, schedule.id))
    return { outcome: "skipped", message: "The run before it was still going." };
  try {
    const batchId = await (tx as Database).$transaction(async (inner) => {
      const id = await makeBatch(inner, schedule, now, author);
      await checkPrices(inner, id, describe);
      return id;
    });
    return { outcome: "started", message: "It started on schedule.", batchId };
  } catch (error) {
    if (!(error instanceof InvalidFieldError)) throw error;
    const field = error.field.replace(/^tasks\.(\d+)\./, (_, index) => `task ${Number(index) + 1}'s `);
    return refuse(tx, schedule, `No batch could be made: ${field} ${error.message}.`);
  }
}

/** Of the runs from `firstDue` until now, the latest, unless it is too late to make. */
export function runToMake(timing: Timing, firstDue: Date, now: Date): Date | null {
  const tooLate = new Date(Number(now) - CATCH_UP_MINUTES * MINUTE_MS);
  let latest: Date | null = null;
  let due = firstDue > tooLate ? firstDue : runAfter(timing, tooLate);
  for (; due && due <= now; due = runAfter(timing, due)) latest = due;
  return latest;
}

/** The firing, its batch and the next run's time commit together, under a lock that other replicas pass by. */
export function fireIfDue(db: Database, id: string, describe: DescribeModel): Promise<void> {
  return db.$transaction(async (tx) => {
    const [schedule] = await tx.$queryRaw<(ScheduleRow & { nextRunAt: Date })[]>`
      SELECT * FROM schedules WHERE id = ${id} AND "nextRunAt" <= now() FOR NO KEY UPDATE SKIP LOCKED`;
    if (!schedule) return;
    const now = await databaseTime(tx);
    await tx.schedule.update({ where: { id }, data: { nextRunAt: runAfter(schedule, now) } });
    const due = runToMake(schedule, schedule.nextRunAt, now);
    if (Number(due) !== Number(schedule.nextRunAt)) {
      const message =
        "No worker was running at the time. Any later runs before the next entry were missed too.";
      await record(tx, id, schedule.nextRunAt, { outcome: "missed", message });
    }
    if (due) await record(tx, id, due, await run(tx, schedule, now, describe));
  });
}
