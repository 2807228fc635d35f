import {
  type Attempt,
  type BestOf,
  hasEnded,
  rankAttempts,
  type Task,
  type TaskProgress,
} from "@nightjar/protocol";
import type { Database, Transaction } from "./database.ts";
import { ConflictError, NotFoundError } from "./errors.ts";
import { toEvent } from "./log/read.ts";
import { Proofs } from "./proofs.ts";
import { runningMs, TIMING_EVENTS } from "./running-time.ts";
import type { Tasks } from "./tasks.ts";

type Choice = Pick<BestOf, "decided" | "chosenTaskId">;

export async function choiceIn(db: Transaction, bestOfId: string): Promise<Choice> {
  const marks = await db.event.findMany({
    where: {
      task: { bestOfId },
      type: { in: ["delivery.requested", "attempt.passedOver"] },
    },
    select: { taskId: true, type: true },
  });
  const chosen = marks.find(({ type }) => type === "delivery.requested");
  return { decided: marks.length > 0, chosenTaskId: chosen?.taskId ?? null };
}

/** Always in one order, so that two choices at once take turns and cannot deadlock. */
export async function lockAttempts(tx: Transaction, bestOfId: string): Promise<string[]> {
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM tasks WHERE "bestOfId" = ${bestOfId} ORDER BY id FOR NO KEY UPDATE`;
  return rows.map(({ id }) => id);
}

export function requireHeld({ status, held, commit }: TaskProgress): void {
  if (!hasEnded(status))
    throw new ConflictError(`The task is ${status}. Its work can be delivered once it has ended.`);
  if (held === null)
    throw new ConflictError(
      commit ? "The task's work has been pushed already." : "The task has no change to deliver.",
    );
}

async function runningMsOf(db: Database, { id, lastSeq, updatedAt }: Task): Promise<number> {
  const rows = await db.event.findMany({
    where: { taskId: id, type: { in: TIMING_EVENTS }, seq: { lte: lastSeq } },
    orderBy: { seq: "asc" },
  });
  return runningMs(rows.map(toEvent), updatedAt);
}

export async function readBestOf(db: Database, tasks: Tasks, id: string): Promise<BestOf> {
  const rows = await db.task.findMany({
    where: { bestOfId: id },
    orderBy: { id: "asc" },
    select: { id: true, title: true },
  });
  if (!rows[0]) throw new NotFoundError("set of attempts", id);
  const proofs = new Proofs(db, tasks);
  const attempts: Attempt[] = [];
  for (const [index, row] of rows.entries()) {
    // The task first: a proof that is older than its task's verdict would be missing, or another commit's.
    const task = await tasks.get(row.id);
    const proof = await proofs.get(row.id);
    attempts.push({ number: index + 1, task, proof, runningMs: await runningMsOf(db, task) });
  }
  return { id, title: rows[0].title, ...(await choiceIn(db, id)), attempts: rankAttempts(attempts) };
}
