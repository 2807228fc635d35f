import type { TaskEvent } from "@nightjar/protocol";
import type { Event as EventRow } from "../../generated/client.ts";
import type { Transaction } from "../database.ts";

export function toEvent({ seq, type, at, agentId, turn, version, data }: EventRow): TaskEvent {
  return { seq, type, at: at.toISOString(), agentId, turn, version, data: JSON.parse(data) } as TaskEvent;
}

export function toEventRow(taskId: string, { at, data, ...plain }: TaskEvent): EventRow {
  return { ...plain, taskId, at: new Date(at), data: JSON.stringify(data) };
}

export async function readEvents(
  db: Transaction,
  taskId: string,
  after: number,
  limit?: number,
): Promise<TaskEvent[]> {
  const rows = await db.event.findMany({
    where: { taskId, seq: { gt: after } },
    orderBy: { seq: "asc" },
    take: limit,
  });
  return rows.map(toEvent);
}
