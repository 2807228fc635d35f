import {
  type Actor,
  type BatchTaskRequest,
  type CreateBatchRequest,
  findCycle,
  type UpdateBatchRequest,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { type Database, databaseTime, type Transaction } from "../database.ts";
import { InvalidFieldError } from "../errors.ts";
import { addJobs } from "../forge/jobs.ts";
import { LogWriter } from "../log/log-writer.ts";
import { allowedModel } from "../people/allowed-model.ts";
import { TaskCommands } from "../task-commands.ts";
import { Tasks } from "../tasks.ts";
import { ITS_TURN, START_TIME } from "./plan.ts";

export interface IssueLink {
  place: string;
  issue: number;
  /** What is posted on the issue. */
  comment(taskId: string): string;
}

export interface NewBatchTask extends Omit<BatchTaskRequest, "issue"> {
  prompt: string;
  link?: IssueLink;
}

export interface NewBatch extends Omit<CreateBatchRequest, "tasks"> {
  tasks: NewBatchTask[];
  scheduleId?: string;
  writtenBy?: Actor[];
}

/** No worker is woken for what these queue. */
export function commandsIn(tx: Transaction): TaskCommands {
  const db = tx as Database;
  return new TaskCommands(db, new LogWriter(db, { offer: async () => {} }), new Tasks(db));
}

export function checkDeadline({ deadline }: UpdateBatchRequest, startAt: Date, now: Date): void {
  if (!deadline) return;
  if (new Date(deadline) <= now) throw new InvalidFieldError("deadline", "has passed already");
  if (new Date(deadline) <= startAt) throw new InvalidFieldError("deadline", "must be after the start time");
}

function checkDependencies(tasks: NewBatchTask[]): void {
  for (const [index, { after, baseBranch, repoId }] of tasks.entries()) {
    if (after === undefined) continue;
    if (!tasks[after]) throw new InvalidFieldError(`tasks.${index}.after`, "names no task of the batch");
    if (baseBranch && tasks[after].repoId === repoId) {
      const message = "cannot be given, since the task starts from the branch of the one that it comes after";
      throw new InvalidFieldError(`tasks.${index}.baseBranch`, message);
    }
  }
  const [first] = findCycle(tasks);
  if (first !== undefined)
    throw new InvalidFieldError(`tasks.${first}.after`, "leads back to this task, so it could never start");
}

/** Checks that the tasks can be one team's batch, and gives that team. */
export async function checkTasks(
  db: Transaction,
  { tasks, model, teamId: named }: Pick<NewBatch, "tasks" | "model" | "teamId">,
): Promise<string> {
  checkDependencies(tasks);
  const repos = await db.repo.findMany({
    where: { id: { in: tasks.map(({ repoId }) => repoId) } },
    select: { id: true, teamId: true },
  });
  const owners = new Map(repos.map((repo) => [repo.id, repo.teamId]));
  const teamId = named ?? owners.get(tasks[0]?.repoId ?? "") ?? "";
  for (const [index, task] of tasks.entries()) {
    if (owners.get(task.repoId) !== teamId)
      throw new InvalidFieldError(`tasks.${index}.repoId`, "names no repo of the batch's team");
    if (tasks.findIndex((each) => each.model === task.model) === index)
      await allowedModel(db, teamId, task.model ?? model, task.model ? `tasks.${index}.model` : "model");
  }
  return teamId;
}

async function linkIssue(tx: Transaction, taskId: string, repoId: string, link: IssueLink): Promise<void> {
  const { place, issue } = link;
  const thread = { kind: "issue", number: issue } as const;
  await tx.forgeLink.create({ data: { taskId, place, issue } });
  await addJobs(tx, { repoId, place }, [
    { key: `started:${taskId}`, work: { kind: "comment", thread, body: link.comment(taskId) } },
    { key: `${taskId}:1:issue`, work: { kind: "answer", thread, taskId, turn: 1 } },
  ]);
}

/** Makes the batch with all of its tasks waiting, and gives its id. */
export async function insertBatch(tx: Transaction, request: NewBatch, by: Actor): Promise<string> {
  const { name, tasks, deadline, maxUsd, maxToReview, maxRunning, scheduleId, ...rest } = request;
  const { startAt: wanted, rehearse: _, ...options } = rest;
  const teamId = await checkTasks(tx, request);
  const now = await databaseTime(tx);
  const startAt = wanted && new Date(wanted) > now ? new Date(wanted) : now;
  checkDeadline(request, startAt, now);
  const batchId = newId();
  const bounds = { startAt, deadline, maxUsd, maxToReview, maxRunning };
  await tx.batch.create({
    data: { id: batchId, teamId, name, createdBy: by, createdAt: now, scheduleId, ...bounds },
  });

  const commands = commandsIn(tx);
  const hold = startAt > now ? START_TIME : ITS_TURN;
  const taskIds: string[] = [];
  for (const { repoId, prompt, baseBranch, model = options.model, maxUsd: ownUsd, link } of tasks) {
    const limits = ownUsd ? { ...options.limits, maxUsd: ownUsd } : options.limits;
    const task = { ...options, teamId, repoId, prompt, baseBranch, model, limits };
    const { id } = await commands.createInBatch(task, by, batchId, hold);
    if (link) await linkIssue(tx, id, repoId, link);
    taskIds.push(id);
  }
  await tx.batchEntry.createMany({
    data: taskIds.map((taskId, position) => ({
      ...{ taskId, batchId, position, hold },
      afterTaskId: taskIds[tasks[position]?.after ?? -1],
    })),
  });
  return batchId;
}
