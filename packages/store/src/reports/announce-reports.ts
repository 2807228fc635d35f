import { type Actor, DEFAULT_NIGHT, type Report } from "@nightjar/protocol";
import { type Database, databaseTime } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import { type Announcement, announce, passOver } from "./announce.ts";
import { addDays, nightAt, spanOf } from "./clock.ts";
import { MORNING_MS, type Reports } from "./reports.ts";
import { hasBatchGoneOn } from "./still-true.ts";
import { reportInWords } from "./wording.ts";

/** How long a report's announcement waits for its trial merges. */
const TRIAL_WAIT_MS = 5 * 60_000;

interface DueReport extends Omit<Announcement, "kind" | "text"> {
  endedAt: Date;
  /** Null if it would say nothing new. */
  read(): Promise<Report | null>;
}

/** Tells of each night and batch that has ended. One that ended long ago, as during an outage, is no news. */
export class ReportAnnouncer {
  readonly #db: Database;
  readonly #reports: Reports;

  constructor(db: Database, reports: Reports) {
    this.#db = db;
    this.#reports = reports;
  }

  async announceDue(): Promise<void> {
    const now = await databaseTime(this.#db);
    const since = new Date(now.getTime() - MORNING_MS);
    const ended = [...(await this.#lastNights(now)), ...(await this.#endedBatches(since))];
    const recent = ended.filter(({ endedAt }) => endedAt > since);
    const told = await this.#db.announcement.findMany({
      where: { key: { in: recent.map(({ key }) => key) } },
      select: { key: true },
    });
    for (const due of recent.filter(({ key }) => !told.some((each) => each.key === key))) {
      await this.#announce(due, now).catch((error: unknown) => {
        if (!(error instanceof NotFoundError)) throw error;
      });
    }
  }

  async #announce({ read, endedAt, ...announcement }: DueReport, now: Date): Promise<void> {
    const report = await read();
    if (!report || report.totals.tasks === 0) return passOver(this.#db, announcement.key);
    const isTrying = report.merges.some(({ status }) => status === "pending");
    if (isTrying && now.getTime() - endedAt.getTime() < TRIAL_WAIT_MS) return;
    await announce(this.#db, { ...announcement, kind: "report", text: reportInWords(report) });
  }

  async #lastNights(now: Date): Promise<DueReport[]> {
    const teams = await this.#db.team.findMany({ select: { id: true, name: true } });
    const chosen = new Map((await this.#db.nightSettings.findMany()).map((row) => [row.teamId, row]));
    return teams.map(({ id, name }) => {
      const settings = chosen.get(id) ?? DEFAULT_NIGHT;
      const date = addDays(nightAt(now, settings), -1);
      const endedAt = spanOf(date, settings).until;
      return {
        // Not by its date: a night that a later hour has made longer must be told of again.
        ...{ key: `night:${id}:${endedAt.getTime()}`, teamId: id, userId: null, endedAt },
        ...{ title: `Morning report: ${name}`, path: `/report?team=${id}&night=${date}` },
        read: () => this.#reports.ofNight(id, date),
      };
    });
  }

  async #endedBatches(since: Date): Promise<DueReport[]> {
    const batches = await this.#db.batch.findMany({
      where: { endedAt: { gt: since } },
      select: { id: true, teamId: true, name: true, createdBy: true, endedAt: true },
    });
    return batches.map(({ id, teamId, name, createdBy, endedAt }) => ({
      ...{ key: `batch:${id}:${endedAt?.getTime()}`, topic: `batch:${id}`, condition: { batchId: id } },
      ...{ teamId, userId: (createdBy as Actor).id, endedAt: endedAt as Date },
      ...{ title: `Batch report: ${name}`, path: `/report?batch=${id}` },
      read: () => this.#readBatch(id),
    }));
  }

  async #readBatch(id: string): Promise<Report | null> {
    const last = await this.#db.announcement.findFirst({
      where: { topic: `batch:${id}` },
      orderBy: { createdAt: "desc" },
    });
    return !last || (await hasBatchGoneOn(this.#db, id, last.createdAt)) ? this.#reports.ofBatch(id) : null;
  }
}
