import {
  type Actor,
  advance,
  type CreateBestOfRequest,
  type CreateTaskRequest,
  DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  DEFAULT_TASK_LIMITS,
  type EventData,
  type EventOf,
  initialProgress,
  type NewEvent,
  type Reason,
  type RewindRequest,
  type Task,
  type TaskOptions,
  type TaskProgress,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { type Enclosed, type Enclosures, enclose } from "./attachments/enclosures.ts";
import type { Database, Transaction } from "./database.ts";
import { InvalidFieldError, NotFoundError } from "./errors.ts";
import { copyLog } from "./log/copy.ts";
import { LockedLog } from "./log/locked-log.ts";
import { type LogWriter, QUEUED } from "./log/log-writer.ts";
import { restorePlanMode } from "./log/plan-mode.ts";
import { readEvents } from "./log/read.ts";
import { allowedModel } from "./people/allowed-model.ts";
import { holdRepoInTeam } from "./people/move-repo.ts";
import { cutFor, goOnWith, withChanges } from "./task-changes.ts";
import { branchFor, titleFor } from "./task-names.ts";

type TaskIdentity = Pick<Task, "id" | "kind" | "teamId" | "repoId" | "title" | "forkedFrom" | "createdBy"> & {
  bestOfId?: string;
  batchId?: string;
};

export type OpeningRequest = CreateTaskRequest & Enclosed & Pick<EventData<"message.sent">, "writtenBy">;

/** A task that is about to be made. */
interface Opening {
  task: TaskIdentity;
  data: EventData<"task.created">;
  /** A rehearsal has none. */
  prompt?: EventData<"message.sent">;
}

const DEFAULT_OPTIONS: TaskOptions = {
  mode: "acceptEdits",
  model: "none",
  limits: DEFAULT_TASK_LIMITS,
  approvalTimeoutMinutes: DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  priority: "normal",
};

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

function eventsOf({ data, prompt }: Opening, { attachments, patch }: Enclosures): NewEvent[] {
  const created: NewEvent = { type: "task.created", data: { ...data, patch } };
  return prompt ? [created, { type: "message.sent", data: { ...prompt, attachments } }] : [created];
}

/** The ways in which a task comes to be. Each resolves with the id of what it made. */
export class TaskOpenings {
  readonly #db: Database;
  readonly #writer: LogWriter;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
  }

  async open(
    request: OpeningRequest,
    by: Actor,
    batch?: { batchId: string; reason: Reason },
  ): Promise<string> {
    const opening = await this.#opening(request, by, { batchId: batch?.batchId });
    const status: NewEvent = batch
      ? { type: "status.changed", data: { status: "waiting", reason: batch.reason } }
      : QUEUED;
    return this.#insert(opening, request, status);
  }

  /** All of the attempts are made, or none. */
  async openAttempts(
    { attempts, models, ...request }: CreateBestOfRequest & Enclosed,
    by: Actor,
  ): Promise<string> {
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
      openings.push(await this.#opening({ ...request, model }, by, { bestOfId }));
    }
    const ids = openings.map(({ task }) => task.id);
    await this.#db.$transaction(async (tx) => {
      for (const opening of openings) await insertOpening(tx, opening);
      const enclosures = await enclose(tx, ids, request);
      for (const opening of openings)
        await LockedLog.change(tx, opening.task.id, (log) => log.append(...eventsOf(opening, enclosures)));
    });
    // Workers are woken only now that all exist. They are queued already, so the reconciler finds any missed.
    for (const id of ids) {
      await this.#writer.change(id, (log) => {
        if (log.progress.status === "queued") log.append(QUEUED);
      });
    }
    return bestOfId;
  }

  async rehearse(repoId: string, by: Actor): Promise<string> {
    const repo = await this.#db.repo.findUnique({ where: { id: repoId } });
    if (!repo) throw new NotFoundError("repo", repoId);
    const { teamId } = repo;
    return this.#insert({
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
    });
  }

  async fork(source: Task, { seq, text }: RewindRequest, by: Actor): Promise<string> {
    const { id: sourceId } = source;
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
    return id;
  }

  async #repo(id: string): Promise<{ teamId: string }> {
    const repo = await this.#db.repo.findUnique({ where: { id }, select: { teamId: true } });
    if (!repo) throw new InvalidFieldError("repoId", "names no repo");
    return repo;
  }

  async #opening(
    request: OpeningRequest,
    by: Actor,
    group: Pick<TaskIdentity, "bestOfId" | "batchId">,
  ): Promise<Opening> {
    const { repoId, prompt, writtenBy } = request;
    const repo = await this.#repo(repoId);
    const { teamId = repo.teamId } = request;
    if (teamId !== repo.teamId) throw new InvalidFieldError("teamId", "is not the team that owns the repo");
    const defaults = { ...DEFAULT_OPTIONS, model: await allowedModel(this.#db, teamId, request.model) };
    const title = titleFor(prompt);
    return {
      task: { id: newId(), kind: "task", teamId, repoId, title, forkedFrom: null, ...group, createdBy: by },
      data: { ...withChanges(defaults, request), baseBranch: request.baseBranch ?? null, by },
      prompt: { text: prompt, by, writtenBy },
    };
  }

  async #insert(opening: Opening, enclosed: Enclosed = {}, status = QUEUED): Promise<string> {
    const { id } = opening.task;
    await this.#writer.change(
      id,
      async (log) => log.append(...eventsOf(opening, await enclose(log.tx, [id], enclosed)), status),
      (tx) => insertOpening(tx, opening),
    );
    return id;
  }
}
