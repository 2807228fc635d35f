import type { Happening, Thread, WebhookDelivery } from "@nightjar/forges";
import { v7 as newId } from "uuid";
import type { Database, Transaction } from "../database.ts";
import { offerAfterCommit } from "../log/log-writer.ts";
import type { TaskQueue } from "../queue.ts";
import { TaskCommands } from "../task-commands.ts";
import { ENDED, Tasks } from "../tasks.ts";
import type { Place } from "./connection.ts";
import { ForgeLinks } from "./links.ts";
import { asNote } from "./settings.ts";

/** How long a job is left to the worker that took it. */
const HELD_SECONDS = 120;
/** Longer than any forge offers to deliver again. */
const KEPT_MS = 30 * 86_400_000;

export type ForgeWork =
  | { kind: "delivery"; delivery: WebhookDelivery }
  | { kind: "happening"; happening: Happening }
  | { kind: "comment"; thread: Thread; body: string }
  /** Waits until the turn is over. */
  | { kind: "answer"; thread: Thread; taskId: string; turn: number }
  /** Brings the task and its pull request up to date with each other. `pushed` may be the branch's tip. */
  | { kind: "refresh"; taskId: string; pushed?: string }
  /** A refresh by the clock. It comes round again, so it is tried once and leaves no row. */
  | { kind: "check"; taskId: string }
  /** For a webhook that came before we knew the pull request. */
  | { kind: "ci"; pullRequest: number };

export interface NewForgeJob {
  /** A second job of the same kind and key in a repo and place is dropped, even long after the first. */
  key: string;
  work: ForgeWork;
}

export interface ForgeJob extends NewForgeJob, Place {
  id: string;
  /** With this one. */
  attempts: number;
}

/** `only` and `except` name repos. */
interface Wanted {
  only?: string;
  except?: string[];
  limit?: number;
}

/** The parts of the store that a job changes, inside the transaction that ends it. */
export interface JobParts {
  commands: TaskCommands;
  tasks: Tasks;
  links: ForgeLinks;
  add(...jobs: NewForgeJob[]): Promise<unknown>;
}

export async function addJobs(
  db: Transaction,
  { repoId, place }: Place,
  jobs: NewForgeJob[],
): Promise<number> {
  const data = jobs.map(({ key, work }) => ({
    ...{ id: newId(), repoId, place, key: `${work.kind}:${asNote(key)}`, work: JSON.stringify(work) },
    // Due at once, whatever this machine's clock says.
    runAt: new Date(0),
    ...(work.kind === "answer" && { taskId: work.taskId, turn: work.turn }),
  }));
  return (await db.forgeJob.createMany({ data, skipDuplicates: true })).count;
}

export class ForgeJobs {
  readonly #db: Database;
  readonly #queue: TaskQueue;

  constructor(db: Database, queue: TaskQueue) {
    this.#db = db;
    this.#queue = queue;
  }

  /** Resolves with how many were new. */
  add(place: Place, ...jobs: NewForgeJob[]): Promise<number> {
    return addJobs(this.#db, place, jobs);
  }

  /** Takes each repo's oldest job that is due, the oldest of them first. */
  async take({ only, except = [], limit }: Wanted = {}): Promise<ForgeJob[]> {
    const rows = await this.#db.$queryRaw<(Omit<ForgeJob, "work"> & { work: string })[]>`
      UPDATE forge_jobs
      SET attempts = attempts + 1, "runAt" = now() + ${HELD_SECONDS}::int * interval '1 second'
      WHERE "runAt" <= now() AND id IN (
        SELECT id FROM (SELECT DISTINCT ON (job."repoId") job.id
        FROM forge_jobs job LEFT JOIN tasks task ON task.id = job."taskId"
        WHERE job."runAt" <= now()
          AND job."repoId" = coalesce(${only ?? null}::text, job."repoId") AND job."repoId" <> ALL(${except}::text[])
          AND (task.id IS NULL OR task.status = ANY(${ENDED.in}) OR (task.progress->>'turn')::int > job.turn)
        ORDER BY job."repoId", job.id) AS oldest ORDER BY id LIMIT ${limit ?? null}::int)
      RETURNING id, "repoId", place, key, work, attempts`;
    return rows.map((row) => ({ ...row, work: JSON.parse(row.work) }));
  }

  /**
   * Ends the job in one transaction with all that `act` writes, so that it acts once. Does nothing if another
   * worker has taken the job since. `act` must not wait for the forge, and resolves with what to tell an admin.
   */
  async finish(job: ForgeJob, act: (parts: JobParts) => Promise<string | null>): Promise<void> {
    await offerAfterCommit(this.#db, this.#queue, async (tx, writer) => {
      // One at a time in a repo, or a label and a mention could each find that the issue has no task.
      await tx.$executeRaw`SELECT 1 FROM forges WHERE "repoId" = ${job.repoId} FOR NO KEY UPDATE`;
      const ended = await tx.forgeJob.updateMany({
        where: stillHeld(job),
        data: { runAt: null, work: null },
      });
      if (ended.count === 0) return;
      const tasks = new Tasks(tx);
      const outcome = await act({
        tasks,
        commands: new TaskCommands(tx, writer, tasks),
        links: new ForgeLinks(tx, writer),
        add: (...jobs) => addJobs(tx, job, jobs),
      });
      if (outcome) await tx.forgeJob.update({ where: { id: job.id }, data: { outcome: asNote(outcome) } });
    });
  }

  async retryAt(job: ForgeJob, runAt: Date): Promise<void> {
    await this.#db.forgeJob.updateMany({ where: stillHeld(job), data: { runAt } });
  }

  /** Frees the key, so that a person can have the forge deliver it again. */
  async drop(job: ForgeJob): Promise<void> {
    await this.#db.forgeJob.deleteMany({ where: stillHeld(job) });
  }

  /** What could start or continue a task keeps its key for good. */
  async forgetOld(): Promise<void> {
    const createdAt = { lt: new Date(Date.now() - KEPT_MS) };
    await this.#db.forgeJob.deleteMany({
      where: {
        OR: ["delivery:", "refresh:"].map((startsWith) => ({ key: { startsWith } })),
        runAt: null,
        createdAt,
      },
    });
  }
}

function stillHeld({ id, attempts }: ForgeJob): { id: string; attempts: number; runAt: { not: null } } {
  return { id, attempts, runAt: { not: null } };
}
