import type { Announcement as AnnouncementRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";

/** The announcement as it should read now. Null once it is no longer true. */
export async function asOfNow(db: Database, news: AnnouncementRow): Promise<AnnouncementRow | null> {
  const { approvalId, taskId, taskStatus, batchId, topic } = news;
  if (taskId && taskStatus)
    return (await db.task.count({ where: { id: taskId, status: taskStatus } })) ? news : null;
  if (batchId)
    return (await db.batch.count({ where: { id: batchId, endedAt: { not: null } } })) ? news : null;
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
