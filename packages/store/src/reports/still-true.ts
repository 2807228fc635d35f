import { oneLine } from "@nightjar/protocol";
import type { Announcement as AnnouncementRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { restOf } from "./rest.ts";

const NAMED_TASKS = 5;
const NAMED_TITLE_CHARS = 80;

interface Asker extends Pick<AnnouncementRow, "title" | "text"> {
  taskTitle: string;
  repoName: string;
}

function askersInWords(askers: Asker[]): string {
  const named = askers
    .slice(0, NAMED_TASKS)
    .map(({ taskTitle, repoName }) => `"${oneLine(taskTitle, NAMED_TITLE_CHARS)}" in ${repoName}`);
  if (askers.length > NAMED_TASKS) named.push(`${askers.length - NAMED_TASKS} more`);
  return `${new Intl.ListFormat("en").format(named)} ${askers.length > 1 ? "are" : "is"} waiting.`;
}

/** Follow-ups do not count, since each tells of its own ending. */
export async function hasBatchGoneOn(db: Database, batchId: string, since: Date): Promise<boolean> {
  const where = { task: { batchId }, type: "status.changed", turn: 1, at: { gt: since } };
  for (const { taskId } of await db.event.groupBy({ by: ["taskId"], where })) {
    const rest = await restOf(db, taskId);
    if (!rest || rest.at > since) return true;
  }
  return false;
}

/** The announcement as it should read now. Null once it is no longer true. */
export async function asOfNow(db: Database, news: AnnouncementRow): Promise<AnnouncementRow | null> {
  const { approvalId, taskId, taskStatus, taskSeq, batchId, topic, createdAt } = news;
  if (taskId && taskSeq !== null) return (await restOf(db, taskId))?.seq === taskSeq ? news : null;
  // An older release stored no `taskSeq`.
  if (taskId && taskStatus)
    return (await db.task.count({ where: { id: taskId, status: taskStatus } })) ? news : null;
  if (batchId) {
    const batch = await db.batch.findUnique({ where: { id: batchId }, select: { endedAt: true } });
    // It is dropped only if another report will follow.
    return batch && (batch.endedAt || !(await hasBatchGoneOn(db, batchId, createdAt))) ? news : null;
  }
  if (!approvalId) return news;
  const waiting = await db.$queryRaw<Asker[]>`
    SELECT announcement.title, announcement.text, task.title AS "taskTitle", repo.name AS "repoName"
    FROM announcements announcement
    JOIN approvals approval ON approval.id = announcement."approvalId" AND approval.status = 'pending'
    JOIN tasks task ON task.id = approval."taskId" JOIN repos repo ON repo.id = task."repoId"
    WHERE topic = ${topic} ORDER BY announcement.id`;
  const [first] = waiting;
  if (!first) return null;
  const isShared = waiting.length > 1;
  return {
    ...news,
    title: isShared ? `Approval needed by ${waiting.length} tasks` : first.title,
    text: `${askersInWords(waiting)} ${isShared ? first.text.replace(/^It /, "Each ") : first.text}`,
  };
}
