import {
  type Actor,
  type BestOf,
  type CreateBestOfRequest,
  cancelledTerminal,
  hasEnded,
  irreversibleAfter,
  type NewEvent,
  type Reason,
  type RewindRequest,
  restoredTo,
  type Task,
  type UpdateTaskRequest,
} from "@nightjar/protocol";
import { type Enclosed, enclose } from "./attachments/enclosures.ts";
import { choiceIn, lockAttempts, readBestOf, requireHeld } from "./attempts.ts";
import type { Database, Transaction } from "./database.ts";
import { ConflictError } from "./errors.ts";
import { LockedLog } from "./log/locked-log.ts";
import { type LogWriter, QUEUED, wake } from "./log/log-writer.ts";
import { restorePlanMode } from "./log/plan-mode.ts";
import { readEvents } from "./log/read.ts";
import { allowedModel } from "./people/allowed-model.ts";
import { cutFor, goOnWith, withChanges } from "./task-changes.ts";
import { type OpeningRequest, TaskOpenings } from "./task-openings.ts";
import { ENDED, type Tasks } from "./tasks.ts";

export function cancelledBy({ name }: Actor): NewEvent {
  const reason = { code: "cancelled", message: `Cancelled by ${name}. The work so far is kept.` };
  return { type: "status.changed", data: { status: "cancelled", reason } };
}

async function cancelIn(log: LockedLog, by: Actor): Promise<void> {
  const { status, terminal, endedAs } = log.progress;
  if (hasEnded(status)) return;
  log.append({ type: "cancel.requested", data: { by } });
  await log.voidApprovals();
  // A running task's worker ends it, once it has saved the work so far.
  if (status === "running") return;
  if (terminal) {
    const data = { terminalId: terminal.id, by: terminal.by, ...cancelledTerminal(by), paths: [] };
    log.append({ type: "terminal.closed", data });
  }
  log.append(...(endedAs ? restoredTo(endedAs) : [cancelledBy(by)]));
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

async function requireOpenBase({ tx, taskId, progress }: LockedLog): Promise<void> {
  if (await tx.event.findFirst({ where: { taskId, type: "base.pinned" }, select: { seq: true } })) {
    throw new ConflictError("The task's base is pinned, and cannot change. Start a new task for another.");
  }
  if (progress.status === "running")
    throw new ConflictError("A worker is looking up the task's base. Try again if that fails.");
}

/** What people do to tasks. Each but `remove` and `bestOf` is an append to the log. */
export class TaskCommands {
  readonly #db: Database;
  readonly #writer: LogWriter;
  readonly #tasks: Tasks;
  readonly #openings: TaskOpenings;

  constructor(db: Database, writer: LogWriter, tasks: Tasks) {
    this.#db = db;
    this.#writer = writer;
    this.#tasks = tasks;
    this.#openings = new TaskOpenings(db, writer);
  }

  async create(request: OpeningRequest, by: Actor): Promise<Task> {
    return this.#tasks.get(await this.#openings.open(request, by));
  }

  /** The task waits, for this reason, until its batch starts it. */
  async createInBatch(request: OpeningRequest, by: Actor, batchId: string, reason: Reason): Promise<Task> {
    return this.#tasks.get(await this.#openings.open(request, by, { batchId, reason }));
  }

  async createBestOf(request: CreateBestOfRequest & Enclosed, by: Actor): Promise<BestOf> {
    return this.bestOf(await this.#openings.openAttempts(request, by));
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
    return this.#tasks.get(await this.#openings.rehearse(repoId, by));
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

  message(id: string, text: string, by: Actor, enclosed: Omit<Enclosed, "patch"> = {}): Promise<Task> {
    return this.#steer(id, async (log) => {
      const { attachments } = await enclose(log.tx, [id], enclosed);
      log.append({ type: "message.sent", data: { text, by, attachments } });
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

  async fork(sourceId: string, request: RewindRequest, by: Actor): Promise<Task> {
    return this.#tasks.get(await this.#openings.fork(await this.#conversation(sourceId), request, by));
  }

  /** As retention does: its rows go at once, and workers then reap what is on their disks. */
  async remove(id: string): Promise<void> {
    const { count } = await this.#db.task.deleteMany({ where: { id, status: ENDED } });
    if (count > 0) return;
    const { status } = await this.#tasks.get(id);
    throw new ConflictError(`The task is ${status}. Cancel it first.`);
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
