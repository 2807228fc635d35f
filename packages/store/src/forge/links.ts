import { isDeepStrictEqual } from "node:util";
import type { Thread, WatchedPullRequest } from "@nightjar/forges";
import type { EventData, PullRequest, Task } from "@nightjar/protocol";
import type { ForgeLink } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import type { LogWriter } from "../log/log-writer.ts";
import type { Place } from "./connection.ts";

export type { ForgeLink };

type LinkedTask = Place & Pick<Task, "id" | "lastSeq">;

/** For repos without triggers, and for webhooks that got lost. */
const CHECK_EVERY_MINUTES = 15;
const CHECKED_AT_ONCE = 10;
/** Since the task's last event. It may be reopened. */
const CLOSED_CHECKED_FOR_DAYS = 14;

/** What a pull request's body depends on, between turns. `outdated` spells it in SQL. */
export function shownOf({ commit, movedTo }: Pick<Task, "commit" | "movedTo">): string {
  return `${commit ?? ""}:${movedTo ?? ""}`;
}

/** Which issue and pull request belong to which task. */
export class ForgeLinks {
  readonly #db: Database;
  readonly #writer: LogWriter;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
  }

  ofTask({ place }: Place, taskId: string): Promise<ForgeLink | null> {
    return this.#db.forgeLink.findUnique({ where: { taskId, place } });
  }

  /** That of the thread's newest task. */
  ofThread({ repoId, place }: Place, { kind, number }: Thread): Promise<ForgeLink | null> {
    return this.#db.forgeLink.findFirst({
      where: { place, [kind]: number, task: { repoId } },
      orderBy: { taskId: "desc" },
    });
  }

  /** The newest task of each of these issues that has one. */
  async tasksOfIssues({ repoId, place }: Place, issues: number[]): Promise<Map<number | null, string>> {
    const links = await this.#db.forgeLink.findMany({
      where: { place, issue: { in: issues }, task: { repoId } },
      orderBy: { taskId: "asc" },
    });
    return new Map(links.map(({ issue, taskId }) => [issue, taskId]));
  }

  async save(
    { place }: Place,
    taskId: string,
    fields: Partial<Pick<ForgeLink, "issue" | "pullRequest" | "shown" | "followUps">>,
  ): Promise<void> {
    await this.#db.forgeLink.deleteMany({ where: { taskId, place: { not: place } } });
    await this.#db.forgeLink.upsert({
      where: { taskId },
      create: { taskId, place, ...fields },
      update: fields,
    });
  }

  unmergedPullRequests({ repoId, place }: Place): Promise<WatchedPullRequest[]> {
    return this.#db.$queryRaw`
      SELECT link."pullRequest" AS number, task.branch,
        coalesce(task.progress->'pullRequest'->>'state' = 'closed', false) AS "isClosed"
      FROM forge_links link JOIN tasks task ON task.id = link."taskId"
      WHERE link.place = ${place} AND task."repoId" = ${repoId} AND link."pullRequest" IS NOT NULL
        AND coalesce(task.progress->'pullRequest'->>'state', 'open') <> 'merged'`;
  }

  /** Tasks whose open pull request describes another state of the branch. A running task writes its own. */
  outdated(): Promise<LinkedTask[]> {
    return this.#db.$queryRaw`
      SELECT task.id, task."repoId", link.place, (task.progress->>'lastSeq')::int AS "lastSeq"
      FROM forge_links link JOIN tasks task ON task.id = link."taskId"
      WHERE task.status <> 'running' AND task.progress->'pullRequest'->>'state' = 'open'
        AND link.shown <> concat(task.progress->>'commit', ':', task.progress->>'movedTo')`;
  }

  /** Takes some tasks whose unmerged pull request has not been read for a while. */
  takeUnchecked(): Promise<Omit<LinkedTask, "lastSeq">[]> {
    return this.#db.$queryRaw`
      WITH due AS (
        SELECT task.id, task."repoId" FROM forge_links link JOIN tasks task ON task.id = link."taskId"
        WHERE link."checkedAt" < now() - ${CHECK_EVERY_MINUTES}::int * interval '1 minute'
          AND (task.progress->'pullRequest'->>'state' = 'open' OR task.progress->'pullRequest'->>'state' = 'closed'
            AND task."updatedAt" > now() - ${CLOSED_CHECKED_FOR_DAYS}::int * interval '1 day')
        ORDER BY link."checkedAt" LIMIT ${CHECKED_AT_ONCE} FOR UPDATE OF link SKIP LOCKED)
      UPDATE forge_links SET "checkedAt" = now() FROM due WHERE "taskId" = due.id
      RETURNING due.id, due."repoId", place`;
  }

  /** Logs the pull request's state, if that is news. */
  async noteState(taskId: string, { number, url, state, draft }: PullRequest): Promise<void> {
    const data = { number, url, state, draft };
    await this.#writer.change(taskId, (log) => {
      if (!isDeepStrictEqual(log.progress.pullRequest, data)) log.append({ type: "pullRequest.saved", data });
    });
  }

  /** Null for a turn that did not finish. */
  async endOfTurn(taskId: string, turn: number): Promise<EventData<"turn.finished"> | null> {
    const row = await this.#db.event.findFirst({ where: { taskId, turn, type: "turn.finished" } });
    return row && JSON.parse(row.data);
  }
}
