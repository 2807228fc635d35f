import { oneLine, type PushTarget } from "@nightjar/protocol";
import type { Announcement as AnnouncementRow, Notification } from "../../generated/client.ts";
import { type Database, databaseTime } from "../database.ts";
import type { Secrets } from "../secrets.ts";
import { addressAnnouncements, type Channel, lockOutbox } from "./addressing.ts";
import { mayHear, readPeople } from "./audience.ts";
import { quietUntil } from "./clock.ts";
import { unsealed } from "./letters.ts";
import { asOfNow } from "./still-true.ts";
import type { Subscribers } from "./subscribers.ts";

/** Well past the time that a sender allows itself. */
const HELD_MS = 180_000;
/** The pauses between attempts: seven in all, over some eight hours. */
const RETRY_MINUTES = [0.5, 2, 10, 30, 120, 300];
const WEBHOOK_REST_MS = 30_000;
/** A month's budget must not be announced twice. */
const KEPT_MS = 62 * 86_400_000;
const OUTCOME_CHARS = 500;

type Row = Notification & { announcement: AnnouncementRow };

export type Destination =
  | { channel: "email" | "letter"; address: string }
  | { channel: "browser"; browserId: string; target: PushTarget; isAdmins: boolean }
  | { channel: "webhook"; teamId: string };

/** One message, held by the worker that took it. */
export interface Parcel {
  /** The same at each attempt, unless more has joined it. */
  id: string;
  to: Destination;
  items: Pick<AnnouncementRow, "kind" | "title" | "text" | "path" | "teamId" | "createdAt">[];
  notificationIds: string[];
  /** With this one. */
  attempts: number;
}

export interface Attempt {
  ok: boolean;
  message: string;
  /** Another attempt would end the same. */
  isFinal?: boolean;
}

function idsOf(rows: Row[]): string[] {
  return rows.map(({ id }) => id);
}

export class Outbox {
  readonly #db: Database;
  readonly #secrets: Secrets;
  readonly #subscribers: Subscribers;

  constructor(db: Database, secrets: Secrets, subscribers: Subscribers) {
    this.#db = db;
    this.#secrets = secrets;
    this.#subscribers = subscribers;
  }

  address(): Promise<void> {
    return addressAnnouncements(this.#db);
  }

  /** The next message that is due, less what is no longer true or its reader's to hear. */
  async take(channel: Channel): Promise<Parcel | null> {
    for (;;) {
      const rows = await this.#claim(channel);
      if (rows.length === 0) return null;
      const parcel = await this.#pack(channel, rows);
      if (parcel) return parcel;
    }
  }

  async finish({ to, notificationIds, attempts }: Parcel, { ok, message, isFinal }: Attempt): Promise<void> {
    if (to.channel === "webhook" && !ok && !isFinal) await this.#restWebhook(to.teamId);
    const pauseMinutes = ok || isFinal ? undefined : RETRY_MINUTES[attempts - 1];
    if (pauseMinutes === undefined) return this.#end(notificationIds, ok ? "sent" : "failed", message);
    const dueAt = new Date((await databaseTime(this.#db)).getTime() + pauseMinutes * 60_000);
    await this.#db.notification.updateMany({
      where: { id: { in: notificationIds } },
      data: { dueAt, heldUntil: null, outcome: oneLine(message, OUTCOME_CHARS) },
    });
  }

  /** Also what belonged to people and teams that are gone. */
  async forgetOld(): Promise<void> {
    const db = this.#db;
    await db.announcement.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - KEPT_MS) } } });
    await db.$executeRaw`DELETE FROM browsers WHERE "userId" NOT IN (SELECT id FROM users)`;
    await db.$executeRaw`DELETE FROM notification_choices WHERE "userId" NOT IN (SELECT id FROM users)`;
    await db.$executeRaw`DELETE FROM team_webhooks WHERE "teamId" NOT IN (SELECT id FROM teams)`;
    await db.$executeRaw`DELETE FROM night_settings WHERE "teamId" NOT IN (SELECT id FROM teams)`;
  }

  /** Lets other teams' webhooks go first. It is short, since the receiver may refuse only that one event. */
  async #restWebhook(teamId: string): Promise<void> {
    const dueAt = new Date((await databaseTime(this.#db)).getTime() + WEBHOOK_REST_MS);
    await this.#db.notification.updateMany({
      where: { channel: "webhook", recipient: teamId, status: "pending", dueAt: { lt: dueAt } },
      data: { dueAt },
    });
  }

  /** For a person, all that is new joins the one that is due. */
  async #claim(channel: Channel): Promise<Row[]> {
    const [due] = await this.#db.$queryRaw<unknown[]>`
      SELECT 1 FROM notifications WHERE status = 'pending' AND "dueAt" <= now() AND channel = ${channel} LIMIT 1`;
    if (!due) return [];
    return this.#db.$transaction(async (tx) => {
      await lockOutbox(tx);
      const now = await databaseTime(tx);
      const free = { channel, status: "pending", OR: [{ heldUntil: null }, { heldUntil: { lt: now } }] };
      const isDue = { dueAt: { lte: now } };
      const first = await tx.notification.findFirst({
        where: { ...free, ...isDue },
        orderBy: [{ dueAt: "asc" }, { id: "asc" }],
      });
      if (!first) return [];
      const together = { ...free, recipient: first.recipient, AND: { OR: [isDue, { attempts: 0 }] } };
      const rows = await tx.notification.updateManyAndReturn({
        where: channel === "email" || channel === "browser" ? together : { id: first.id },
        data: { heldUntil: new Date(now.getTime() + HELD_MS), attempts: { increment: 1 } },
        include: { announcement: true },
      });
      return rows.sort((a, b) => (a.announcementId < b.announcementId ? -1 : 1));
    });
  }

  async #pack(channel: Channel, rows: Row[]): Promise<Parcel | null> {
    const [{ recipient }] = rows as [Row];
    if (channel === "letter") return this.#parcelOf({ channel, address: recipient }, rows);
    if (channel === "webhook") return this.#parcelOf({ channel, teamId: recipient }, rows);
    const browser = channel === "browser" ? await this.#subscribers.openBrowser(recipient) : null;
    const [person] = await readPeople(this.#db, [browser?.userId ?? recipient]);
    const wanted = rows.filter(({ announcement }) => person && mayHear(person, announcement, channel));
    const unwanted = rows.filter((row) => !wanted.includes(row));
    await this.#end(idsOf(unwanted), "dropped", "It is no longer for this person.");
    if (!person) return null;
    const { quietHours } = person.choices;
    const dueAt = quietHours && quietUntil(quietHours, await databaseTime(this.#db));
    if (dueAt) {
      await this.#db.notification.updateMany({
        where: { id: { in: idsOf(wanted) } },
        data: { dueAt, heldUntil: null, attempts: { decrement: 1 } },
      });
      return null;
    }
    const to: Destination = browser
      ? { channel: "browser", browserId: recipient, target: browser.target, isAdmins: person.isAdmin }
      : { channel: "email", address: person.email };
    return this.#parcelOf(to, wanted);
  }

  async #parcelOf(to: Destination, rows: Row[]): Promise<Parcel | null> {
    const byTopic = new Map<string, AnnouncementRow>();
    const kept: Row[] = [];
    for (const row of rows) {
      const news = await asOfNow(this.#db, row.announcement);
      if (!news) await this.#end([row.id], "dropped", "It was no longer true.");
      else if (row.attempts > RETRY_MINUTES.length + 1)
        await this.#end([row.id], "failed", "The worker that was sending it was lost.");
      else {
        byTopic.set(news.topic, unsealed(this.#secrets, news));
        kept.push(row);
      }
    }
    const last = kept.at(-1);
    if (!last) return null;
    const attempts = Math.min(...kept.map((row) => row.attempts));
    return { id: last.id, to, items: [...byTopic.values()], notificationIds: idsOf(kept), attempts };
  }

  async #end(ids: string[], status: "sent" | "failed" | "dropped", outcome: string): Promise<void> {
    if (ids.length === 0) return;
    // A letter can hold a link that lets its reader in.
    await this.#db.$executeRaw`
      WITH ended AS (
        UPDATE notifications SET status = ${status}, outcome = ${oneLine(outcome, OUTCOME_CHARS)},
          "heldUntil" = NULL, "dueAt" = now()
        WHERE id = ANY(${ids}::text[]) RETURNING "announcementId")
      UPDATE announcements SET text = '', "sealedText" = NULL
      WHERE kind = 'letter' AND id IN (SELECT "announcementId" FROM ended)`;
  }
}
