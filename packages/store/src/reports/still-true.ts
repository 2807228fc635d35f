import type { Announcement as AnnouncementRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";

/** Follow-ups do not count, since each tells of its own ending. */
export async function hasBatchGoneOn(db: Database, batchId: string, since: Date): Promise<boolean> {
  const where = { task: { batchId }, type: "status.changed", turn: 1, at: { gt: since } };
  return (await db.event.findFirst({ where, select: { seq: true } })) !== null;
}

/** The announcement as it should read now. Null once it is no longer true. */
export async function asOfNow(db: Database, news: AnnouncementRow): Promise<AnnouncementRow | null> {
  const { approvalId, taskId, taskStatus, taskSeq, batchId, topic, createdAt } = news;
  if (taskId && taskStatus) {
    const events = taskSeq === null ? {} : { none: { type: "status.changed", seq: { gt: taskSeq } } };
    return (await db.task.count({ where: { id: taskId, status: taskStatus, events } })) ? news : null;
  }
  if (batchId) {
    const batch = await db.batch.findUnique({ where: { id: batchId }, select: { endedAt: true } });
    // It is dropped only if another report will follow.
    return batch && (batch.endedAt || !(await hasBatchGoneOn(db, batchId, createdAt))) ? news : null;
  }
  if (!approvalId) return news;
  const waiting = await db.$queryRaw<Pick<AnnouncementRow, "title" | "text">[]>`
    SELECT title, text FROM announcements announcement
    JOIN approvals approval ON approval.id = announcement."approvalId" AND approval.status = 'pending'
    WHERE topic = ${topic} ORDER BY announcement.id`;
  const [first] = waiting;
  if (!first) return null;
  return {
    ...news,
    ...first,
    ...(waiting.length > 1 && { title: `Approval needed by ${waiting.length} tasks` }),
  };
}
