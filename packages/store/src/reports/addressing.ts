import { v7 as newId } from "uuid";
import type { Announcement as AnnouncementRow } from "../../generated/client.ts";
import { type Database, databaseTime, type Transaction } from "../database.ts";
import { concerned, mayHear, readPeople } from "./audience.ts";

export type Channel = "email" | "browser" | "webhook" | "letter";

/** What else comes for a person meanwhile joins the same message. */
const GATHER_MS = { email: 20_000, browser: 5000, webhook: 0 };
const AT_ONCE = 100;

type Target = [channel: keyof typeof GATHER_MS, recipient: string];

/** Held to the end of the transaction, so that workers neither address nor take the same rows. */
export async function lockOutbox(tx: Transaction): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('nightjar outbox'))`;
}

async function readTargets(tx: Transaction): Promise<(news: AnnouncementRow) => Target[]> {
  const people = await readPeople(tx);
  const hasMailServer = (await tx.mailServer.count()) > 0;
  const browsers = await tx.browser.findMany({ select: { id: true, userId: true } });
  const webhooks = await tx.teamWebhook.findMany({ select: { teamId: true, kinds: true } });
  return (news) => [
    ...concerned(people, news).flatMap((person): Target[] => [
      ...(hasMailServer && mayHear(person, news, "email") ? [["email", person.id] as Target] : []),
      ...browsers
        .filter(({ userId }) => userId === person.id && mayHear(person, news, "browser"))
        .map(({ id }): Target => ["browser", id]),
    ]),
    ...webhooks
      .filter(({ teamId, kinds }) => teamId === news.teamId && kinds.includes(news.kind))
      .map(({ teamId }): Target => ["webhook", teamId]),
  ];
}

/** Who has been, or is about to be, told of the same request by another task that still waits for it. */
async function alreadyAsked(tx: Transaction, { topic, approvalId }: AnnouncementRow): Promise<Set<string>> {
  if (!approvalId) return new Set();
  const rows = await tx.$queryRaw<{ channel: string; recipient: string }[]>`
    SELECT channel, recipient FROM announcements announcement
    JOIN approvals approval ON approval.id = announcement."approvalId" AND approval.status = 'pending'
    JOIN notifications notification ON notification."announcementId" = announcement.id
    WHERE announcement.topic = ${topic} AND notification.status IN ('pending', 'sent')`;
  return new Set(rows.map(({ channel, recipient }) => `${channel} ${recipient}`));
}

/** Turns new announcements into a notification for each mailbox, browser and webhook that should have one. */
export async function addressAnnouncements(db: Database): Promise<void> {
  const where = { addressed: false };
  while (await db.announcement.findFirst({ where, select: { id: true } })) {
    await db.$transaction(async (tx) => {
      await lockOutbox(tx);
      const fresh = await tx.announcement.findMany({ where, orderBy: { id: "asc" }, take: AT_ONCE });
      const targetsOf = await readTargets(tx);
      const nowMs = (await databaseTime(tx)).getTime();
      for (const news of fresh) {
        const asked = await alreadyAsked(tx, news);
        const data = targetsOf(news)
          .filter((target) => !asked.has(target.join(" ")))
          .map(([channel, recipient]) => ({
            ...{ id: newId(), announcementId: news.id, channel, recipient },
            dueAt: new Date(nowMs + GATHER_MS[channel]),
          }));
        await tx.notification.createMany({ data });
      }
      await tx.announcement.updateMany({
        where: { id: { in: fresh.map(({ id }) => id) } },
        data: { addressed: true },
      });
    });
  }
}
