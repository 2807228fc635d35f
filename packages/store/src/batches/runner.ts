import type { Task } from "@nightjar/protocol";
import type { Basics } from "../basics.ts";
import { OPEN_STATUSES } from "../tasks.ts";
import { advanceBatch } from "./advance.ts";
import { branchWithWorkOf } from "./dependencies.ts";
import { readMembers } from "./members.ts";
import { announceRehearsals } from "./rehearsals.ts";

const RECENT_SECONDS = 5;

export interface CountedBranch extends Pick<Task, "repoId" | "branch"> {
  taskId: string;
  commit: string;
}

/** The workers' side of batches. */
export class BatchRunner {
  readonly #basics: Basics;

  constructor(basics: Basics) {
    this.#basics = basics;
  }

  advance(id: string): Promise<void> {
    return advanceBatch(this.#basics, id);
  }

  /** The batches with work left. `stirring` leaves out those in which nothing is happening, which can be many. */
  async open(which: "all" | "stirring"): Promise<string[]> {
    const all = which === "all";
    const rows = await this.#basics.db.$queryRaw<{ id: string }[]>`
      SELECT id FROM batches WHERE "endedAt" IS NULL AND (${all} OR "startAt" <= now())
      UNION
      SELECT id FROM batches batch
      WHERE id IN (SELECT "batchId" FROM tasks WHERE status = ANY(${OPEN_STATUSES})) AND (${all} OR EXISTS (
        SELECT FROM tasks WHERE "batchId" = batch.id AND progress->'reason'->>'code' IS DISTINCT FROM 'tooLarge'
          AND (status IN ('queued', 'running') OR "updatedAt" > now() - ${RECENT_SECONDS}::int * interval '1 second')))
      ORDER BY id`;
    return rows.map(({ id }) => id);
  }

  /** Retention deletes tasks, and a schedule would leave an empty batch behind for each of its runs. */
  async forgetEmpty(): Promise<void> {
    await this.#basics.db.batch.deleteMany({ where: { endedAt: { not: null }, tasks: { none: {} } } });
  }

  announceRehearsals(): Promise<void> {
    return announceRehearsals(this.#basics);
  }

  /** Branches without a pull request, in batches where a task waits that their deletion could let start. */
  countedBranches(): Promise<CountedBranch[]> {
    return this.#basics.db.$queryRaw`
      SELECT task.id AS "taskId", task."repoId", task.branch, progress->>'commit' AS commit
      FROM batch_entries entry JOIN tasks task ON (task.id, task."batchId") = (entry."taskId", entry."batchId")
      WHERE progress->>'commit' <> coalesce(entry."goneAtCommit", '') AND progress->>'pullRequest' IS NULL
        AND entry."batchId" IN (
          SELECT "batchId" FROM tasks JOIN batches ON batches.id = "batchId"
          WHERE status = 'waiting' AND progress->'reason'->>'code' = 'notStarted' AND "maxToReview" IS NOT NULL)`;
  }

  async noteGone({ taskId, commit }: CountedBranch): Promise<void> {
    await this.#basics.db.batchEntry.updateMany({ where: { taskId }, data: { goneAtCommit: commit } });
  }

  /** The task's base, unless that is another task's branch which has been merged meanwhile. */
  async currentBase({
    batchId,
    repoId,
    baseBranch,
  }: Pick<Task, "batchId" | "repoId" | "baseBranch">): Promise<string | null> {
    const members = batchId ? await readMembers(this.#basics.db, batchId) : [];
    const parent = members.find((each) => each.repoId === repoId && each.branch === baseBranch);
    return parent ? branchWithWorkOf(parent, members) : baseBranch;
  }
}
