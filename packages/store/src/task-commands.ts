import {
  type Actor,
  advance,
  type CreateTaskRequest,
  DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  DEFAULT_TASK_LIMITS,
  type EventData,
  type EventOf,
  hasEnded,
  initialProgress,
  irreversibleAfter,
  type NewEvent,
  type RewindRequest,
  stepEnd,
  type Task,
  type TaskEvent,
  type TaskOptions,
  type TaskProgress,
  type UpdateTaskRequest,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Database, Transaction } from "./database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "./errors.ts";
import { copyLog } from "./log/copy.ts";
import type { LockedLog } from "./log/locked-log.ts";
import { type LogWriter, QUEUED, wake } from "./log/log-writer.ts";
import { restorePlanMode } from "./log/plan-mode.ts";
import { readEvents } from "./log/read.ts";
import { branchFor, titleFor } from "./task-names.ts";
import { ENDED, type Tasks } from "./tasks.ts";

type TaskIdentity = Pick<Task, "id" | "kind" | "teamId" | "repoId" | "title" | "forkedFrom" | "createdBy">;

const DEFAULT_OPTIONS: TaskOptions = {
  mode: "acceptEdits",
  model: "none",
  limits: DEFAULT_TASK_LIMITS,
  approvalTimeoutMinutes: DEFAULT_APPROVAL_TIMEOUT_MINUTES,
};

export function cancelledBy({ name }: Actor): NewEvent {
  const reason = { code: "cancelled", message: `Cancelled by ${name}. The work so far is kept.` };
  return { type: "status.changed", data: { status: "cancelled", reason } };
}

function withChanges(current: TaskOptions, changes: UpdateTaskRequest): TaskOptions {
  return {
    mode: changes.mode ?? current.mode,
    model: changes.model ?? current.model,
    limits: { ...current.limits, ...changes.limits },
    approvalTimeoutMinutes: changes.approvalTimeoutMinutes ?? current.approvalTimeoutMinutes,
    settings: changes.settings ?? current.settings,
  };
}

async function insertTask(tx: Transaction, task: TaskIdentity, progress: TaskProgress): Promise<void> {
  const branch = branchFor(task.title, task.id);
  await tx.task.create({
    data: { ...task, branch, progress, status: progress.status, updatedAt: progress.updatedAt },
  });
}

function cutFor(events: TaskEvent[], seq: number): number {
  if (seq > events.length)
    throw new InvalidFieldError("seq", `is past the task's last event, ${events.length}`);
  return stepEnd(events, seq);
}

async function requireOpenBase({ tx, taskId, progress }: LockedLog): Promise<void> {
  if (await tx.event.findFirst({ where: { taskId, type: "base.pinned" }, select: { seq: true } })) {
    throw new ConflictError("The task's base is pinned, and cannot change. Start a new task for another.");
  }
  if (progress.status === "running")
    throw new ConflictError("A worker is looking up the task's base. Try again if that fails.");
}

function goOnWith(log: LockedLog, text: string | undefined, by: Actor): void {
  log.append(QUEUED);
  if (text !== undefined) log.append({ type: "message.sent", data: { text, by } });
}

/** What people do to tasks. Each but `remove` is an append to the log. */
export class TaskCommands {
  readonly #db: Database;
  readonly #writer: LogWriter;
  readonly #tasks: Tasks;

  constructor(db: Database, writer: LogWriter, tasks: Tasks) {
    this.#db = db;
    this.#writer = writer;
    this.#tasks = tasks;
  }

  async create(request: CreateTaskRequest, by: Actor): Promise<Task> {
    const { repoId, prompt } = request;
    const repo = await this.#db.repo.findUnique({ where: { id: repoId } });
    if (!repo) throw new InvalidFieldError("repoId", "names no repo");
    const { teamId = repo.teamId } = request;
    if (teamId !== repo.teamId) throw new InvalidFieldError("teamId", "is not the team that owns the repo");
    const defaults = { ...DEFAULT_OPTIONS, model: await this.#savedModel(request.model) };
    return this.#open(
      { id: newId(), kind: "task", teamId, repoId, title: titleFor(prompt), forkedFrom: null, createdBy: by },
      { ...withChanges(defaults, request), baseBranch: request.baseBranch ?? null, by },
      [{ type: "message.sent", data: { text: prompt, by } }],
    );
  }

  async rehearse(repoId: string, by: Actor): Promise<Task> {
    const repo = await this.#db.repo.findUnique({ where: { id: repoId } });
    if (!repo) throw new NotFoundError("repo", repoId);
    const { teamId } = repo;
    return this.#open(
      { id: newId(), kind: "rehearsal", teamId, repoId, title: "Rehearsal", forkedFrom: null, createdBy: by },
      { ...DEFAULT_OPTIONS, baseBranch: null, by },
      [],
    );
  }

  async update(id: string, changes: UpdateTaskRequest, by: Actor): Promise<Task> {
    if (changes.model) await this.#savedModel(changes.model);
    return this.#steer(id, async (log) => {
      const { baseBranch } = changes;
      if (baseBranch !== undefined) await requireOpenBase(log);
      log.append({ type: "task.updated", data: { ...withChanges(log.progress, changes), baseBranch, by } });
      if (changes.approvalTimeoutMinutes !== undefined) {
        await log.tx.$executeRaw`
          UPDATE approvals SET deadline = "createdAt" + ${changes.approvalTimeoutMinutes}::float8 * interval '1 minute'
          WHERE "taskId" = ${id} AND status = 'pending'`;
      }
      if (log.progress.status === "waiting") wake(log);
    });
  }

  message(id: string, text: string, by: Actor): Promise<Task> {
    return this.#steer(id, (log) => {
      log.append({ type: "message.sent", data: { text, by } });
      wake(log);
    });
  }

  /** Cancelling a task that has ended changes nothing. */
  cancel(id: string, by: Actor): Promise<Task> {
    return this.#change(id, async (log) => {
      if (hasEnded(log.progress.status)) return;
      log.append({ type: "cancel.requested", data: { by } });
      await log.voidApprovals();
      // A running task's worker ends it, once it has saved the work so far.
      if (log.progress.status !== "running") log.append(cancelledBy(by));
    });
  }

  retry(id: string, by: Actor): Promise<Task> {
    return this.#change(id, (log) => {
      const { status } = log.progress;
      if (status !== "waiting" && status !== "failed") {
        throw new ConflictError(`Only a waiting or failed task can be retried, and this one is ${status}.`);
      }
      log.append({ type: "retry.requested", data: { by } }, QUEUED);
    });
  }

  /** Takes effect before the task's next model call, whenever that is. */
  compact(id: string, by: Actor): Promise<Task> {
    return this.#steer(id, (log) => log.append({ type: "compaction.requested", data: { by } }));
  }

  rewind(id: string, { seq, text }: RewindRequest, by: Actor): Promise<Task> {
    return this.#steer(id, async (log) => {
      if (log.progress.status === "running")
        throw new ConflictError("The task is running. Cancel it, then rewind.");
      const events = await readEvents(log.tx, id, 0);
      const toSeq = cutFor(events, seq);
      await log.voidApprovals();
      log.append({
        type: "task.rewound",
        data: { toSeq, irreversible: irreversibleAfter(events, toSeq), by },
      });
      restorePlanMode(log, events, toSeq, by);
      goOnWith(log, text, by);
    });
  }

  async fork(sourceId: string, { seq, text }: RewindRequest, by: Actor): Promise<Task> {
    const source = await this.#conversation(sourceId);
    const events = await readEvents(this.#db, sourceId, 0);
    const toSeq = cutFor(events, seq);
    const kept = events.slice(0, toSeq);
    const progress = kept.reduce(advance, initialProgress(events[0] as EventOf<"task.created">));
    const { teamId, repoId } = source;
    const title = text === undefined ? source.title : titleFor(text);
    // A cut before the base was pinned must not bring back a name that has since been corrected.
    const base = kept.some(({ type }) => type === "base.pinned") ? {} : { baseBranch: source.baseBranch };
    const id = newId();
    await this.#writer.change(
      id,
      (log) => {
        log.append({ type: "task.forked", data: { taskId: sourceId, toSeq, by } });
        log.append({ type: "task.updated", data: { ...withChanges(source, {}), ...base, by } });
        restorePlanMode(log, events, toSeq, by);
        goOnWith(log, text, by);
      },
      async (tx) => {
        await insertTask(
          tx,
          { id, kind: "task", teamId, repoId, title, forkedFrom: sourceId, createdBy: by },
          progress,
        );
        await copyLog(tx, { sourceId, id }, kept);
      },
    );
    return this.#tasks.get(id);
  }

  /** As retention does: its rows go at once, and workers then reap what is on their disks. */
  async remove(id: string): Promise<void> {
    const { count } = await this.#db.task.deleteMany({ where: { id, status: ENDED } });
    if (count > 0) return;
    const { status } = await this.#tasks.get(id);
    throw new ConflictError(`The task is ${status}. Cancel it first.`);
  }

  async #open(task: TaskIdentity, data: EventData<"task.created">, first: NewEvent[]): Promise<Task> {
    await this.#writer.change(
      task.id,
      (log) => log.append({ type: "task.created", data }, ...first, QUEUED),
      (tx) => insertTask(tx, task, initialProgress({ data, at: new Date().toISOString() })),
    );
    return this.#tasks.get(task.id);
  }

  async #conversation(id: string): Promise<Task> {
    const task = await this.#tasks.get(id);
    if (task.kind === "task") return task;
    throw new ConflictError(
      "This is a rehearsal, which has no conversation. Rehearse again, or start a task.",
    );
  }

  async #steer(id: string, change: (log: LockedLog) => void | Promise<void>): Promise<Task> {
    await this.#conversation(id);
    return this.#change(id, change);
  }

  async #change(id: string, change: (log: LockedLog) => void | Promise<void>): Promise<Task> {
    await this.#writer.change(id, change);
    return this.#tasks.get(id);
  }

  async #savedModel(name: string | undefined): Promise<string> {
    const model = await this.#db.model.findFirst({ where: name ? { name } : { isDefault: true } });
    if (model) return model.name;
    const problem = name ? "is not a saved model" : "has no default, since no model is saved";
    throw new InvalidFieldError("model", `${problem}. Add one on the Models page, or set NIGHTJAR_MODEL`);
  }
}
