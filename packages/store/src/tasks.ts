import type {
  Actor,
  DiffQuery,
  EventData,
  EventQuery,
  Page,
  Task,
  TaskEvent,
  TaskProgress,
  TaskQuery,
} from "@nightjar/protocol";
import type { Task as TaskRow } from "../generated/client.ts";
import { type Database, readPage } from "./database.ts";
import { NotFoundError } from "./errors.ts";
import { searchTasks } from "./insights/task-search.ts";
import { readEvents } from "./log/read.ts";
import { type TeamScope, within } from "./owners.ts";

/** Filters on a task's `status`. */
export const ENDED = { in: ["finished", "failed", "cancelled"] };
export const NOT_ENDED = { notIn: ENDED.in };
/** An index can find these, and cannot find "all but the ended". */
export const OPEN_STATUSES = ["queued", "running", "waiting"];

export interface OpenBranch extends Pick<Task, "repoId" | "branch" | "movedTo"> {
  taskId: string;
  commit: string;
}

const WITH_REPO = { repo: { select: { name: true } } } as const;

/** Among the keys of requests, which are hashes, and which are cleared away in the same manner. */
function branchWatchKey(repoId: string): string {
  return `branch-watch:${repoId}`;
}

function toTask(row: TaskRow & { repo: { name: string } }): Task {
  const { id, teamId, repoId, title, branch, forkedFrom, bestOfId, batchId } = row;
  return {
    ...{ id, teamId, repoId, repoName: row.repo.name, title, branch, forkedFrom, bestOfId, batchId },
    ...(row.progress as TaskProgress),
    kind: row.kind as Task["kind"],
    createdBy: row.createdBy as Actor,
    createdAt: row.createdAt.toISOString(),
  };
}

/** Reads tasks. `TaskCommands` and `Lease` change them. */
export class Tasks {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async get(id: string): Promise<Task> {
    const row = await this.#db.task.findUnique({ where: { id }, include: WITH_REPO });
    if (!row) throw new NotFoundError("task", id);
    return toTask(row);
  }

  /** Ids that name no task are left out. */
  async getMany(ids: string[]): Promise<Task[]> {
    return (await this.#db.task.findMany({ where: { id: { in: ids } }, include: WITH_REPO })).map(toTask);
  }

  async list(query: TaskQuery, teams?: TeamScope): Promise<Page<Task>> {
    const { status, repoId, teamId, batchId, kind = "task" } = query;
    const ids = await searchTasks(this.#db, query, teams);
    const wanted = ids ? { id: { in: ids } } : { status, repoId, batchId, kind };
    return readPage(
      query,
      (page) =>
        this.#db.task.findMany({
          ...page,
          where: { ...page.where, ...wanted, teamId: within(teams, teamId) },
          include: WITH_REPO,
        }),
      toTask,
    );
  }

  /** An unknown task has no events. */
  async events(id: string, { after, limit }: EventQuery): Promise<Page<TaskEvent>> {
    const events = await readEvents(this.#db, id, after, limit + 1);
    return { items: events.slice(0, limit), next: events.length > limit ? String(after + limit) : null };
  }

  /** The disk of the latest sandbox that the task started. */
  async latestDiskId(taskId: string): Promise<string | null> {
    const row = await this.#db.event.findFirst({
      where: { taskId, type: "sandbox.started" },
      orderBy: { seq: "desc" },
    });
    return row && (JSON.parse(row.data) as EventData<"sandbox.started">).diskId;
  }

  /** What the repo's newest task to have started found in it. */
  async latestBase(repoId: string): Promise<EventData<"base.pinned"> | null> {
    const task = await this.#db.task.findFirst({
      where: { repoId, forkedFrom: null, events: { some: { type: "base.pinned" } } },
      orderBy: { id: "desc" },
      select: { events: { where: { type: "base.pinned" }, take: 1 } },
    });
    const [event] = task?.events ?? [];
    return event ? JSON.parse(event.data) : null;
  }

  /** Those of the tasks that changed after `since` and are not running, unless their pull request is closed or merged. */
  openBranches(since: Date): Promise<OpenBranch[]> {
    return this.#db.$queryRaw`
      SELECT id AS "taskId", "repoId", branch, progress->>'commit' AS commit, progress->>'movedTo' AS "movedTo"
      FROM tasks
      WHERE status <> 'running' AND "updatedAt" > ${since} AND progress->>'commit' IS NOT NULL
        AND coalesce(progress->'pullRequest'->>'state', 'open') = 'open'`;
  }

  /** True for one caller, and then for none until `restMs` have passed. */
  async claimBranchWatch(repoId: string, restMs: number): Promise<boolean> {
    const claimed = await this.#db.$executeRaw`
      INSERT INTO idempotency_keys AS claim (id, "requestHash", "createdAt")
      VALUES (${branchWatchKey(repoId)}, '', now())
      ON CONFLICT (id) DO UPDATE SET "createdAt" = now()
      WHERE claim."createdAt" <= now() - ${restMs}::float8 * interval '1 millisecond'`;
    return claimed === 1;
  }

  async postponeBranchWatch(repoId: string, byMs: number): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE idempotency_keys SET "createdAt" = now() + ${byMs}::float8 * interval '1 millisecond'
      WHERE id = ${branchWatchKey(repoId)}`;
  }

  async blob(taskId: string, id: string): Promise<Buffer> {
    const row = await this.#db.blob.findUnique({ where: { taskId_id: { taskId, id } } });
    if (!row) throw new NotFoundError("blob", id);
    return Buffer.from(row.bytes);
  }

  /** In the first turn, all changes are since the last. */
  async diff(taskId: string, { since }: DiffQuery = {}): Promise<Buffer> {
    const row = await this.#db.task.findUnique({ where: { id: taskId }, select: { diff: true } });
    if (!row) throw new NotFoundError("task", taskId);
    return Buffer.from((since === "lastTurn" ? row.diff?.sinceLastTurn : null) ?? row.diff?.bytes ?? []);
  }
}
