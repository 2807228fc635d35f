import type { ChartQuery, Charts, Dashboard, TaskFilterOptions } from "@nightjar/protocol";
import type { Database } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import type { LogWriter } from "../log/log-writer.ts";
import { type TeamScope, within } from "../owners.ts";
import { readCharts } from "./charts.ts";
import { allOf, inTeams } from "./find.ts";
import { requestersNamed } from "./names.ts";
import { deriveInsights } from "./project.ts";

const NAMED_TASKS = 3;
const OFFERED_BATCHES = 50;

/** What is known of tasks as a whole. */
export class Insights {
  readonly #db: Database;
  readonly #writer: LogWriter;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
  }

  charts(query: ChartQuery, teams?: TeamScope): Promise<Charts> {
    return readCharts(this.#db, query, teams);
  }

  async openTasks(teams?: TeamScope): Promise<Omit<Dashboard, "workers">> {
    const rows = await this.#db.$queryRaw<{ id: string; title: string; status: string; count: number }[]>`
      SELECT id, title, status, count FROM (
        SELECT id, title, status, count(*) OVER (PARTITION BY status)::int AS count,
               row_number() OVER (PARTITION BY status ORDER BY id) AS place
        FROM tasks WHERE status IN ('running', 'queued', 'waiting') AND kind = 'task' AND ${allOf([inTeams(teams)])}
      ) open WHERE place <= ${NAMED_TASKS} ORDER BY id`;
    function withStatus(wanted: string): Dashboard["running"] {
      const oldest = rows.filter(({ status }) => status === wanted);
      return { count: oldest[0]?.count ?? 0, oldest: oldest.map(({ id, title }) => ({ id, title })) };
    }
    return { running: withStatus("running"), queued: withStatus("queued"), waiting: withStatus("waiting") };
  }

  async filterOptions(teams?: TeamScope): Promise<TaskFilterOptions> {
    const db = this.#db;
    // In the order of an index, which then answers alone.
    const pairs = await db.$queryRaw<{ userId: string | null; model: string }[]>`
      SELECT "userId", model FROM task_facts WHERE kind = 'task' AND ${allOf([inTeams(teams)])}
      GROUP BY "teamId", "userId", model ORDER BY "teamId", "userId", model`;
    const userIds = [...new Set(pairs.flatMap(({ userId }) => userId ?? []))];
    return {
      models: [...new Set(pairs.map(({ model }) => model))].sort(),
      people: await requestersNamed(db, userIds),
      batches: await db.batch.findMany({
        where: { teamId: within(teams) },
        select: { id: true, name: true },
        orderBy: { id: "desc" },
        take: OFFERED_BATCHES,
      }),
    };
  }

  /** Gives facts and audit entries to tasks that an older release stored, newest first. Any process may, at any time. */
  async backfill(signal?: AbortSignal): Promise<void> {
    const lacking = await this.#db.$queryRaw<{ id: string }[]>`
      SELECT id FROM tasks WHERE NOT EXISTS (SELECT FROM task_facts WHERE task_facts.id = tasks.id) ORDER BY id DESC`;
    const failures: unknown[] = [];
    for (const { id } of lacking) {
      if (signal?.aborted) return;
      await this.#writer.change(id, deriveInsights).catch((error: unknown) => {
        if (!(error instanceof NotFoundError)) failures.push(error);
      });
    }
    if (failures.length > 0)
      throw new Error(`${failures.length} tasks still lack facts.`, { cause: failures[0] });
  }
}
