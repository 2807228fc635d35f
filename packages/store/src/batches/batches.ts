import {
  type Actor,
  type Batch,
  type BatchDetail,
  type BatchQuery,
  type Page,
  type Repo,
  type ResumeBatchRequest,
  type UpdateBatchRequest,
  usesUp,
} from "@nightjar/protocol";
import type { Basics } from "../basics.ts";
import { databaseTime, readPage } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import { QUEUED } from "../log/log-writer.ts";
import { type TeamScope, within } from "../owners.ts";
import { NOT_ENDED } from "../tasks.ts";
import { advanceBatch, lockBatch } from "./advance.ts";
import { checkDeadline, commandsIn, insertBatch, type NewBatch } from "./insert.ts";
import { latestRehearsals } from "./rehearsals.ts";
import { summarise } from "./summaries.ts";

/** What people do with batches. `BatchRunner` carries them on. */
export class Batches {
  readonly #basics: Basics;

  constructor(basics: Basics) {
    this.#basics = basics;
  }

  /** All of its tasks and rehearsals are made, or none. */
  async create(request: NewBatch, by: Actor): Promise<BatchDetail> {
    const { db, writer } = this.#basics;
    const rehearsalIds: string[] = [];
    const id = await db.$transaction(async (tx) => {
      const id = await insertBatch(tx, request, by);
      if (request.rehearse === false) return id;
      for (const repoId of new Set(request.tasks.map((task) => task.repoId)))
        rehearsalIds.push((await commandsIn(tx).rehearse(repoId, by)).id);
      await tx.batch.update({ where: { id }, data: { rehearsalIds } });
      return id;
    });
    // Workers are woken only now that all exists.
    for (const rehearsalId of rehearsalIds) {
      await writer.change(rehearsalId, (log) => {
        if (log.progress.status === "queued") log.append(QUEUED);
      });
    }
    return this.#advanced(id);
  }

  async get(id: string): Promise<BatchDetail> {
    const { db, tasks } = this.#basics;
    const row = await db.batch.findUnique({
      where: { id },
      include: { entries: { orderBy: { position: "asc" } } },
    });
    const [batch] = row ? await summarise(db, [row]) : [];
    if (!row || !batch) throw new NotFoundError("batch", id);
    const found = await tasks.getMany(row.entries.map(({ taskId }) => taskId));
    const entries = row.entries.flatMap(({ taskId, afterTaskId }) =>
      found
        .filter((task) => task.id === taskId && task.batchId === id)
        .map((task) => ({ task, afterTaskId })),
    );
    return { ...batch, entries, rehearsals: await latestRehearsals(this.#basics, row) };
  }

  async list({ teamId, scheduleId, ...query }: BatchQuery, teams?: TeamScope): Promise<Page<Batch>> {
    const { db } = this.#basics;
    const { items, next } = await readPage(
      query,
      (page) =>
        db.batch.findMany({ ...page, where: { ...page.where, scheduleId, teamId: within(teams, teamId) } }),
      (row) => row,
    );
    return { items: await summarise(db, items), next };
  }

  /** Those that a list or a CSV may name. */
  reposOf(teamId: string): Promise<Pick<Repo, "id" | "name" | "url">[]> {
    return this.#basics.db.repo.findMany({ where: { teamId }, select: { id: true, name: true, url: true } });
  }

  async update(id: string, changes: UpdateBatchRequest): Promise<BatchDetail> {
    await this.#basics.db.$transaction(async (tx) => {
      const batch = await lockBatch(tx, id);
      const now = await databaseTime(tx);
      if (changes.startAt && batch.startAt <= now)
        throw new InvalidFieldError("startAt", "cannot change, since the batch has started");
      const startAt = changes.startAt
        ? new Date(Math.max(Date.parse(changes.startAt), Number(now)))
        : undefined;
      const kept =
        startAt && changes.deadline === undefined ? { deadline: batch.deadline?.toISOString() } : {};
      checkDeadline({ ...changes, ...kept }, startAt ?? batch.startAt, now);
      await tx.batch.update({ where: { id }, data: { ...changes, startAt } });
    });
    return this.#advanced(id);
  }

  async resume(id: string, request: ResumeBatchRequest): Promise<BatchDetail> {
    const { proposal, spentUsd } = await this.get(id);
    if (!proposal) throw new ConflictError("Neither its deadline nor its budget has stopped the batch.");
    if (request.maxUsd && usesUp(spentUsd, request.maxUsd))
      throw new InvalidFieldError("maxUsd", `must be more than the $${spentUsd.toFixed(2)} that is spent`);
    return this.update(id, { ...proposal, ...request });
  }

  /** Cancels each of its tasks that has not ended, and its rehearsals. */
  async cancel(id: string, by: Actor): Promise<BatchDetail> {
    await this.#basics.db.$transaction(async (tx) => {
      const { rehearsalIds } = await lockBatch(tx, id);
      const open = await tx.task.findMany({
        where: { OR: [{ batchId: id }, { id: { in: rehearsalIds } }], status: NOT_ENDED },
        select: { id: true, batchId: true },
        orderBy: { id: "asc" },
      });
      for (const task of open) await commandsIn(tx).cancel(task.id, by);
      if (open.some(({ batchId }) => batchId === id))
        await tx.batch.update({ where: { id }, data: { cancelledAt: await databaseTime(tx) } });
    });
    return this.#advanced(id);
  }

  /** The task then starts from the base that it was given, without the other's work. */
  async dropDependency(id: string, taskId: string): Promise<BatchDetail> {
    await this.#basics.db.$transaction(async (tx) => {
      await lockBatch(tx, id);
      const entry = await tx.batchEntry.findUnique({ where: { taskId, batchId: id } });
      if (!entry) throw new InvalidFieldError("taskId", "names no task of the batch");
      if (entry.started) throw new ConflictError("The task has started already.");
      await tx.batchEntry.update({ where: { taskId }, data: { afterTaskId: null } });
    });
    return this.#advanced(id);
  }

  async #advanced(id: string): Promise<BatchDetail> {
    await advanceBatch(this.#basics, id);
    return this.get(id);
  }
}
