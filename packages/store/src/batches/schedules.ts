import { isDeepStrictEqual } from "node:util";
import type {
  Actor,
  CreateScheduleRequest,
  Firing,
  Page,
  PageQuery,
  Schedule,
  SchedulePlan,
  SchedulePreview,
  ScheduleQuery,
  UpdateScheduleRequest,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Firing as FiringRow, Schedule as ScheduleRow } from "../../generated/client.ts";
import { type Database, databaseTime, readPage, type Transaction } from "../database.ts";
import { ConflictError, NotFoundError } from "../errors.ts";
import { type TeamScope, within } from "../owners.ts";
import { checkTiming, describeTiming, runAfter, type Timing } from "./cron.ts";
import { type DescribeModel, fireIfDue, isStillRunning, makeBatch, record, toFiring } from "./firings.ts";
import { checkTasks } from "./insert.ts";

/** On whose right a schedule makes its tasks. */
export interface Authorship {
  author: Actor;
  authorTokenId: string | null;
}

const WITH_LAST_FIRING = { firings: { orderBy: { id: "desc" }, take: 1 } } as const;

function toSchedule(row: ScheduleRow & { firings: FiringRow[] }): Schedule {
  const { id, teamId, name, cron, timeZone, trouble, nextRunAt } = row;
  const { inWords, nextRuns } = describeTiming(row, new Date());
  return {
    ...(row.plan as SchedulePlan),
    ...{ id, teamId, name, cron, timeZone, trouble, inWords },
    nextRuns: nextRunAt ? nextRuns : [],
    paused: nextRunAt === null,
    author: row.author as Actor,
    lastFiring: row.firings.map(toFiring)[0] ?? null,
    createdAt: row.createdAt.toISOString(),
  };
}

async function lockSchedule(tx: Transaction, id: string): Promise<ScheduleRow> {
  const [row] = await tx.$queryRaw<ScheduleRow[]>`SELECT * FROM schedules WHERE id = ${id} FOR NO KEY UPDATE`;
  if (!row) throw new NotFoundError("schedule", id);
  return row;
}

/** Nobody drops out, since a small edit by someone else leaves the prompts theirs. */
function writersAfter(row: ScheduleRow, { tasks }: SchedulePlan, editor: Actor): Actor[] {
  const writers = row.writtenBy as Actor[];
  if (isDeepStrictEqual(tasks, (row.plan as SchedulePlan).tasks)) return writers;
  return [...writers.filter(({ id }) => id !== editor.id), editor];
}

export class Schedules {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  preview(timing: Timing): SchedulePreview {
    checkTiming(timing);
    return describeTiming(timing, new Date());
  }

  async create(request: CreateScheduleRequest, authorship: Authorship): Promise<Schedule> {
    const { name, cron, timeZone, teamId: _, ...plan } = request;
    checkTiming(request);
    const teamId = await checkTasks(this.#db, request);
    const nextRunAt = runAfter(request, await databaseTime(this.#db));
    const writtenBy = [authorship.author];
    const data = { id: newId(), teamId, name, cron, timeZone, plan, nextRunAt, writtenBy, ...authorship };
    return toSchedule(await this.#db.schedule.create({ data, include: WITH_LAST_FIRING }));
  }

  async get(id: string): Promise<Schedule> {
    const row = await this.#db.schedule.findUnique({ where: { id }, include: WITH_LAST_FIRING });
    if (!row) throw new NotFoundError("schedule", id);
    return toSchedule(row);
  }

  list({ teamId, ...query }: ScheduleQuery, teams?: TeamScope): Promise<Page<Schedule>> {
    const where = { teamId: within(teams, teamId) };
    return readPage(
      query,
      (page) =>
        this.#db.schedule.findMany({
          ...page,
          where: { ...page.where, ...where },
          include: WITH_LAST_FIRING,
        }),
      toSchedule,
    );
  }

  /** Any change but pausing makes the caller its author, so that nobody's work runs in another's name. */
  async update(id: string, changes: UpdateScheduleRequest, authorship: Authorship): Promise<Schedule> {
    await this.#db.$transaction(async (tx) => {
      const row = await lockSchedule(tx, id);
      const { paused = row.nextRunAt === null, ...edits } = changes;
      if (Object.keys(edits).length === 0 && changes.paused !== false) {
        if (paused) await tx.schedule.update({ where: { id }, data: { nextRunAt: null } });
        return;
      }
      const { name, cron = row.cron, timeZone = row.timeZone, ...planChanges } = edits;
      const merged = { ...(row.plan as SchedulePlan), ...planChanges };
      const plan = { ...merged, model: merged.model ?? undefined };
      checkTiming({ cron, timeZone });
      await checkTasks(tx, { ...plan, teamId: row.teamId });
      // A run that is due at this moment is not lost to an edit of something else.
      const kept = cron === row.cron && timeZone === row.timeZone ? row.nextRunAt : null;
      const nextRunAt = paused ? null : (kept ?? runAfter({ cron, timeZone }, await databaseTime(tx)));
      const writtenBy = writersAfter(row, plan, authorship.author);
      const data = { name, cron, timeZone, plan, nextRunAt, trouble: null, writtenBy, ...authorship };
      await tx.schedule.update({ where: { id }, data });
    });
    return this.get(id);
  }

  /** Its batches stay. */
  async remove(id: string): Promise<void> {
    const { count } = await this.#db.schedule.deleteMany({ where: { id } });
    if (count === 0) throw new NotFoundError("schedule", id);
  }

  /** The tasks are those of whoever asks. A paused schedule stays paused. */
  runNow(id: string, by: Actor): Promise<Firing> {
    return this.#db.$transaction(async (tx) => {
      const schedule = await lockSchedule(tx, id);
      if (await isStillRunning(tx, id))
        throw new ConflictError("Its last run is still going. Wait for that batch, or cancel it.");
      const now = await databaseTime(tx);
      const batchId = await makeBatch(tx, schedule, now, by);
      return record(tx, id, now, { outcome: "started", message: `${by.name} ran it by hand.`, batchId });
    });
  }

  async firings(id: string, query: PageQuery): Promise<Page<Firing>> {
    const { id: scheduleId } = await this.get(id);
    return readPage(
      query,
      (page) => this.#db.firing.findMany({ ...page, where: { ...page.where, scheduleId } }),
      toFiring,
    );
  }

  async due(): Promise<string[]> {
    const rows = await this.#db.$queryRaw<{ id: string }[]>`
      SELECT id FROM schedules WHERE "nextRunAt" <= now() ORDER BY "nextRunAt"`;
    return rows.map(({ id }) => id);
  }

  fireIfDue(id: string, describe: DescribeModel): Promise<void> {
    return fireIfDue(this.#db, id, describe);
  }
}
