import { isDeepStrictEqual } from "node:util";
import { type Reason, SERVICE_ACTOR, TaskOptions, waitsForBatch } from "@nightjar/protocol";
import { type Batch as BatchRow, Prisma } from "../../generated/client.ts";
import type { Basics } from "../basics.ts";
import { type Database, databaseTime, type Transaction } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import { LockedLog } from "../log/locked-log.ts";
import { QUEUED } from "../log/log-writer.ts";
import { ENDED } from "../tasks.ts";
import { Workers } from "../workers.ts";
import { baseFor } from "./dependencies.ts";
import { type Member, readMembers } from "./members.ts";
import { ITS_TURN, planFor, type Situation } from "./plan.ts";

/** Whoever starts, stops or changes a batch holds this lock, and takes it before any task's. */
export async function lockBatch(tx: Transaction, id: string): Promise<BatchRow> {
  const [row] = await tx.$queryRaw<BatchRow[]>`SELECT * FROM batches WHERE id = ${id} FOR NO KEY UPDATE`;
  if (!row) throw new NotFoundError("batch", id);
  return row;
}

/** A task that ended with nothing to review gives its place up, and needs another before it may go on. */
async function takeBackPlaces(tx: Transaction, batchId: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE batch_entries SET hold = ${JSON.stringify(ITS_TURN)}::jsonb WHERE "taskId" IN (
      SELECT task.id FROM tasks task JOIN batch_entries entry ON entry."taskId" = task.id
      WHERE entry."batchId" = ${batchId} AND entry.hold IS NULL AND task.status = ANY(${ENDED.in})
        AND (task.progress->>'commit' IS NULL OR task.progress->>'commit' = entry."goneAtCommit")
      FOR NO KEY UPDATE OF task)`;
}

async function readSituation(tx: Transaction, batch: BatchRow): Promise<Situation> {
  const workers = await new Workers(tx as Database).alive();
  const slots = workers.reduce((sum, { concurrency }) => sum + concurrency, 0);
  const spend = await tx.spend.aggregate({ where: { batchId: batch.id }, _sum: { usd: true } });
  return {
    ...batch,
    now: await databaseTime(tx),
    spentUsd: spend._sum.usd ?? 0,
    freeSlots: slots - (await tx.task.count({ where: { status: "running" } })),
    members: await readMembers(tx, batch.id),
  };
}

/** Under the batch's lock, so that the next round counts the task as under way. */
async function letGo(tx: Transaction, member: Member, members: Member[]): Promise<LockedLog> {
  const baseBranch = baseFor(member, members);
  const log = await LockedLog.change(tx, member.id, (log) => {
    if (baseBranch !== undefined) {
      const options = TaskOptions.parse(log.progress);
      log.append({ type: "task.updated", data: { ...options, baseBranch, by: SERVICE_ACTOR } });
    }
    log.isLetGo = true;
    if (waitsForBatch(log.progress)) log.append(QUEUED);
  });
  await tx.batchEntry.update({ where: { taskId: member.id }, data: { hold: Prisma.DbNull, started: true } });
  return log;
}

async function explain(tx: Transaction, member: Member, reason: Reason): Promise<void> {
  if (isDeepStrictEqual([member.reason, member.hold ?? reason], [reason, reason])) return;
  await LockedLog.change(tx, member.id, (log) => {
    if (waitsForBatch(log.progress) && log.progress.reason?.message !== reason.message)
      log.append({ type: "status.changed", data: { status: "waiting", reason } });
  });
  if (member.hold) await tx.batchEntry.update({ where: { taskId: member.id }, data: { hold: reason } });
}

/** Starts what may start, says why the rest waits, and keeps `endedAt`. Any number of processes may run it at once. */
export async function advanceBatch({ db, writer }: Basics, id: string): Promise<void> {
  const queued = await db.$transaction(async (tx) => {
    const batch = await lockBatch(tx, id);
    if (batch.maxToReview !== null) await takeBackPlaces(tx, id);
    const situation = await readSituation(tx, batch);
    const plan = planFor(situation);
    const logs: LockedLog[] = [];
    for (const member of plan.go) logs.push(await letGo(tx, member, situation.members));
    for (const [member, reason] of plan.keep) await explain(tx, member, reason);
    if (plan.isLive === (batch.endedAt !== null))
      await tx.batch.update({ where: { id }, data: { endedAt: plan.isLive ? null : situation.now } });
    return logs;
  });
  // After a crash just here, the reconciler finds them queued without a job.
  for (const log of queued) await writer.offer(log);
}
