import {
  DEFAULT_NIGHT,
  MAX_REPORT_TASKS,
  type NightSettings,
  REPORT_SECTIONS,
  type Report,
  type ReportEntry,
  type TrialMerge,
} from "@nightjar/protocol";
import { type Database, databaseTime } from "../database.ts";
import { InvalidFieldError, NotFoundError } from "../errors.ts";
import { ENDED, OPEN_STATUSES, type Tasks } from "../tasks.ts";
import { addDays, nightAt, type Span, spanOf } from "./clock.ts";
import { readEntries } from "./entries.ts";
import { placeAfterTrial } from "./placement.ts";
import type { TrialMerges } from "./trial-merges.ts";
import { planTrials } from "./trial-plans.ts";

/** For so long after the report hour, the night that has just ended is the one that people look for. */
export const MORNING_MS = 12 * 3_600_000;

type Contents = Pick<Report, "entries" | "batches" | "totals" | "merges">;

function afterTrials(entries: ReportEntry[], merges: TrialMerge[]): ReportEntry[] {
  const tried = merges.flatMap(({ result, baseBranch }) =>
    (result?.branches ?? []).map((branch) => ({ branch, baseBranch })),
  );
  const trialOf = new Map(tried.map((each, rank) => [each.branch.taskId, { ...each, rank }]));
  const rankOf = ({ task }: ReportEntry): number => trialOf.get(task.id)?.rank ?? tried.length;
  return entries
    .map((entry) => {
      const trial = trialOf.get(entry.task.id);
      return { ...entry, ...(trial && placeAfterTrial(trial.branch, trial.baseBranch)) };
    })
    .sort(
      (a, b) =>
        REPORT_SECTIONS.indexOf(a.section) - REPORT_SECTIONS.indexOf(b.section) || rankOf(a) - rankOf(b),
    );
}

function totalsOf(entries: ReportEntry[], tasks: number): Report["totals"] {
  const counts = REPORT_SECTIONS.map((name) => [
    name,
    entries.filter(({ section }) => section === name).length,
  ]);
  return {
    tasks,
    leftOut: Math.max(0, tasks - MAX_REPORT_TASKS),
    sections: Object.fromEntries(counts),
    knownUsd: entries.reduce((sum, { task }) => sum + task.usage.knownUsd, 0),
    unpricedTasks: entries.filter(({ task }) => task.usage.usd === null).length,
  };
}

/** A report chooses its tasks by the past, and shows them as they are now. */
export class Reports {
  readonly #db: Database;
  readonly #tasks: Tasks;
  readonly #trials: TrialMerges;

  constructor(db: Database, tasks: Tasks, trials: TrialMerges) {
    this.#db = db;
    this.#tasks = tasks;
    this.#trials = trials;
  }

  async nightSettings(teamId: string): Promise<NightSettings> {
    if (!(await this.#db.team.count({ where: { id: teamId } }))) throw new NotFoundError("team", teamId);
    const { timeZone, hour } =
      (await this.#db.nightSettings.findUnique({ where: { teamId } })) ?? DEFAULT_NIGHT;
    return { timeZone, hour };
  }

  /** Every night, past ones too, is then cut anew, so a change leaves no gap. */
  async setNight(teamId: string, settings: NightSettings): Promise<NightSettings> {
    await this.nightSettings(teamId);
    await this.#db.nightSettings.upsert({
      where: { teamId },
      create: { teamId, ...settings },
      update: settings,
    });
    return settings;
  }

  async ofBatch(batchId: string): Promise<Report> {
    const row = await this.#db.batch.findUnique({ where: { id: batchId } });
    if (!row) throw new NotFoundError("batch", batchId);
    const { id, teamId, name, createdAt, endedAt } = row;
    const tasks = await this.#db.task.findMany({
      where: { batchId, kind: "task" },
      select: { id: true },
      orderBy: { id: "desc" },
    });
    const batch = { id, name, createdAt: createdAt.toISOString(), endedAt: endedAt?.toISOString() ?? null };
    return { teamId, night: null, batch, ...(await this.#contents(id, tasks)) };
  }

  async ofNight(teamId: string, asked?: string): Promise<Report> {
    const settings = await this.nightSettings(teamId);
    const now = await databaseTime(this.#db);
    const tonight = nightAt(now, settings);
    if (asked && asked > tonight) throw new InvalidFieldError("night", "has not begun yet");
    const date = asked ?? (await this.#nightToShow(teamId, settings, now));
    const span = spanOf(date, settings);
    const before = await this.#db.task.findFirst({
      where: { teamId, kind: "task", createdAt: { lte: span.from } },
      select: { id: true },
    });
    const night = {
      ...{ ...settings, date, from: span.from.toISOString(), until: span.until.toISOString() },
      isOver: date < tonight,
      earlier: before && addDays(date, -1),
      later: date < tonight ? addDays(date, 1) : null,
    };
    const contents = await this.#contents(`${teamId} ${date}`, await this.#tasksDuring(teamId, span));
    return { teamId, night, batch: null, ...contents };
  }

  async #nightToShow(teamId: string, settings: NightSettings, now: Date): Promise<string> {
    const tonight = nightAt(now, settings);
    const lastNight = addDays(tonight, -1);
    const span = spanOf(lastNight, settings);
    if (now.getTime() - span.until.getTime() > MORNING_MS) return tonight;
    return (await this.#tasksDuring(teamId, span)).length > 0 ? lastNight : tonight;
  }

  /**
   * Those that changed status in the span or had not ended by its end, newest first. What lies between a task's end
   * and its being restored, as by a look in a terminal, is no change.
   */
  #tasksDuring(teamId: string, { from, until }: Span): Promise<{ id: string }[]> {
    const ending = `"status":"(${ENDED.in.join("|")})"`;
    return this.#db.$queryRaw`
      WITH made AS NOT MATERIALIZED (
        SELECT * FROM tasks WHERE "teamId" = ${teamId} AND kind = 'task' AND "createdAt" <= ${until})
      SELECT task.id FROM (
        SELECT id FROM made WHERE "updatedAt" > ${from}
        UNION SELECT id FROM made WHERE status = ANY(${OPEN_STATUSES}::text[])
      ) task, LATERAL (
        SELECT at, data FROM events change WHERE "taskId" = task.id AND type = 'status.changed' AND at <= ${until}
          AND 'task.restored' IS DISTINCT FROM (
            SELECT type FROM events WHERE "taskId" = task.id
              AND (type = 'task.restored' AND seq >= change.seq - 1
                OR type = 'status.changed' AND seq >= change.seq AND data ~ ${ending})
            ORDER BY seq LIMIT 1)
        ORDER BY seq DESC LIMIT 1) AS latest
      WHERE latest.at > ${from} OR latest.data !~ ${ending}
      ORDER BY task.id DESC`;
  }

  async #contents(reportKey: string, newestFirst: { id: string }[]): Promise<Contents> {
    const tasks = await this.#tasks.getMany(newestFirst.slice(0, MAX_REPORT_TASKS).map(({ id }) => id));
    tasks.sort((a, b) => (a.id < b.id ? -1 : 1));
    const untried = await readEntries(this.#db, tasks);
    const merges: TrialMerge[] = [];
    for (const trial of planTrials(untried)) merges.push(await this.#trials.want(reportKey, trial));
    const entries = afterTrials(untried, merges);
    const batches = await this.#db.batch.findMany({
      where: { id: { in: [...new Set(tasks.flatMap(({ batchId }) => batchId ?? []))] } },
      select: { id: true, name: true },
      orderBy: { id: "asc" },
    });
    return { entries, batches, merges, totals: totalsOf(entries, newestFirst.length) };
  }
}
