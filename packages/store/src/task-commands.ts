import {
  type Actor,
  advance,
  type BestOf,
  type CreateBestOfRequest,
  type CreateTaskRequest,
  DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  DEFAULT_TASK_LIMITS,
  type EventData,
  type EventOf,
  hasEnded,
  initialProgress,
  irreversibleAfter,
  type NewEvent,
  type Reason,
  type RewindRequest,
  stepEnd,
  type Task,
  type TaskEvent,
  type TaskOptions,
  type TaskProgress,
  type UpdateTaskRequest,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { choiceIn, lockAttempts, readBestOf, requireHeld } from "./attempts.ts";
import type { Database, Transaction } from "./database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "./errors.ts";
import { copyLog } from "./log/copy.ts";
import { LockedLog } from "./log/locked-log.ts";
import { type LogWriter, QUEUED, wake } from "./log/log-writer.ts";
import { restorePlanMode } from "./log/plan-mode.ts";
import { readEvents } from "./log/read.ts";
import { allowedModel } from "./people/allowed-model.ts";
import { holdRepoInTeam } from "./people/move-repo.ts";
import { branchFor, titleFor } from "./task-names.ts";
import { ENDED, type Tasks } from "./tasks.ts";

type TaskIdentity = Pick<Task, "id" | "kind" | "teamId" | "repoId" | "title" | "forkedFrom" | "createdBy"> & {
  bestOfId?: string;
  batchId?: string;
};

type OpeningRequest = CreateTaskRequest & Pick<EventData<"message.sent">, "writtenBy">;

/** A task that is about to be made. */
interface Opening {
  task: TaskIdentity;
  data: EventData<"task.created">;
  first: NewEvent[];
}

const DEFAULT_OPTIONS: TaskOptions = {
  mode: "acceptEdits",
  model: "none",
  limits: DEFAULT_TASK_LIMITS,
  approvalTimeoutMinutes: DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  priority: "normal",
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
    priority: changes.priority ?? current.priority,
  };
}

async function insertTask(tx: Transaction, task: TaskIdentity, progress: TaskProgress): Promise<void> {
  await holdRepoInTeam(tx, task.repoId, task.teamId);
  const branch = branchFor(task.title, task.id);
  await tx.task.create({
    data: {
      ...task,
      branch,
      createdById: task.createdBy.id,
      progress,
      status: progress.status,
      updatedAt: progress.updatedAt,
    },
  });
}

function insertOpening(tx: Transaction, { task, data }: Opening): Promise<void> {
  return insertTask(tx, task, initialProgress({ data, at: new Date().toISOString() }));
}

function eventsOf({ data, first }: Opening): NewEvent[] {
  return [{ type: "task.created", data }, ...first];
}

async function cancelIn(log: LockedLog, by: Actor): Promise<void> {
  if (hasEnded(log.progress.status)) return;
  log.append({ type: "cancel.requested", data: { by } });
  await log.voidApprovals();
  // A running task's worker ends it, once it has saved the work so far.
  if (log.progress.status !== "running") log.append(cancelledBy(by));
}

async function passOverOthers(
  tx: Transaction,
  { id, bestOfId }: { id: string; bestOfId: string },
  by: Actor,
): Promise<void> {
  const attemptIds = await lockAttempts(tx, bestOfId);
  const { decided, chosenTaskId } = await choiceIn(tx, bestOfId);
  // The chosen one is held again when its push is refused.
  if (chosenTaskId === id) return;
  if (decided)
    throw new ConflictError("Another attempt has been chosen. To push this one's work too, fork it.");
  for (const otherId of attemptIds.filter((each) => each !== id)) {
    await LockedLog.change(tx, otherId, (log) => {
      log.append({ type: "attempt.passedOver", data: { by } });
      return cancelIn(log, by);
    });
  }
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

/** What people do to tasks. Each but `remove` and `bestOf` is an append to the log. */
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
    return this.#open(await this.#opening(request, by));
  }

  /** The task waits, for this reason, until its batch starts it. */
  async createInBatch(request: OpeningRequest, by: Actor, batchId: string, reason: Reason): Promise<Task> {
    const opening = await this.#opening(request, by);
    const waiting: NewEvent = { type: "status.changed", data: { status: "waiting", reason } };
    return this.#open({ ...opening, task: { ...opening.task, batchId } }, waiting);
  }

  /** All of the attempts are made, or none. */
  async createBestOf({ attempts, models, ...request }: CreateBestOfRequest, by: Actor): Promise<BestOf> {
    if (models && request.model) throw new InvalidFieldError("models", "cannot be given together with model");
    if (models && models.length > attempts)
      throw new InvalidFieldError("models", `must be no more than the ${attempts} attempts`);
    const { teamId } = await this.#repo(request.repoId);
    for (const [index, name] of (models ?? []).entries())
      await allowedModel(this.#db, teamId, name, `models.${index}`);
    const bestOfId = newId();
    const openings: Opening[] = [];
    for (let index = 0; index < attempts; index++) {
      const model = models?.[index % models.length] ?? request.model;
      openings.push(await this.#opening({ ...request, model }, by, bestOfId));
    }
    await this.#db.$transaction(async (tx) => {
      for (const opening of openings) {
        await insertOpening(tx, opening);
        await LockedLog.change(tx, opening.task.id, (log) => log.append(...eventsOf(opening)));
      }
    });
    // Workers are woken only now that all exist. They are queued already, so the reconciler finds any missed.
    for (const { task } of openings) {
      await this.#writer.change(task.id, (log) => {
        if (log.progress.status === "queued") log.append(QUEUED);
      });
    }
    return this.bestOf(bestOfId);
  }

  bestOf(id: string): Promise<BestOf> {
    return readBestOf(this.#db, this.#tasks, id);
  }

  /** For an attempt this is the choice, which is made once for its whole set. */
  async deliver(id: string, by: Actor): Promise<Task> {
    const { bestOfId } = await this.#tasks.get(id);
    await this.#writer.change(
      id,
      (log) => {
        requireHeld(log.progress);
        log.append({ type: "delivery.requested", data: { by } }, QUEUED);
      },
      async (tx) => bestOfId && passOverOthers(tx, { id, bestOfId }, by),
    );
    return this.#tasks.get(id);
  }

  async rehearse(repoId: string, by: Actor): Promise<Task> {
    const repo = await this.#db.repo.findUnique({ where: { id: repoId } });
    if (!repo) throw new NotFoundError("repo", repoId);
    const { teamId } = repo;
    return this.#open({
      task: {
        id: newId(),
        kind: "rehearsal",
        teamId,
        repoId,
        title: "Rehearsal",
        forkedFrom: null,
        createdBy: by,
      },
      data: { ...DEFAULT_OPTIONS, baseBranch: null, by },
      first: [],
    });
  }

  async update(id: string, changes: UpdateTaskRequest, by: Actor): Promise<Task> {
    if (changes.model) await allowedModel(this.#db, (await this.#tasks.get(id)).teamId, changes.model);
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
    return this.#change(id, (log) => cancelIn(log, by));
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

  async #repo(id: string): Promise<{ teamId: string }> {
    const repo = await this.#db.repo.findUnique({ where: { id }, select: { teamId: true } });
    if (!repo) throw new InvalidFieldError("repoId", "names no repo");
    return repo;
  }

  async #opening(request: OpeningRequest, by: Actor, bestOfId?: string): Promise<Opening> {
    const { repoId, prompt, writtenBy } = request;
    const repo = await this.#repo(repoId);
    const { teamId = repo.teamId } = request;
    if (teamId !== repo.teamId) throw new InvalidFieldError("teamId", "is not the team that owns the repo");
    const defaults = { ...DEFAULT_OPTIONS, model: await allowedModel(this.#db, teamId, request.model) };
    const title = titleFor(prompt);
    return {
      task: { id: newId(), kind: "task", teamId, repoId, title, forkedFrom: null, bestOfId, createdBy: by },
      data: { ...withChanges(defaults, request), baseBranch: request.baseBranch ?? null, by },
      first: [{ type: "message.sent", data: { text: prompt, by, writtenBy } }],
    };
  }

  async #open(opening: Opening, status = QUEUED): Promise<Task> {
    await this.#writer.change(
      opening.task.id,
      (log) => log.append(...eventsOf(opening), status),
      (tx) => insertOpening(tx, opening),
    );
    return this.#tasks.get(opening.task.id);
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
}
