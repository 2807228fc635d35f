import type { TaskEvent } from "@nightjar/protocol";
import type { Transaction } from "../database.ts";
import { NotFoundError } from "../errors.ts";

/** By their form and not by field, so that no new kind of event can be forgotten here. */
function blobIdsIn({ data }: TaskEvent): string[] {
  return JSON.stringify(data).match(/(?<=")[\da-f]{64}(?=")/g) ?? [];
}

/** Gives a new task the first events of its source, and the blobs that they name. */
export async function copyLog(
  tx: Transaction,
  { sourceId, id }: { sourceId: string; id: string },
  firstEvents: TaskEvent[],
): Promise<void> {
  // Retention could otherwise delete the source between the two copies, or before them.
  const held = await tx.$executeRaw`SELECT 1 FROM tasks WHERE id = ${sourceId} FOR KEY SHARE`;
  if (held === 0) throw new NotFoundError("task", sourceId);
  await tx.$executeRaw`
    INSERT INTO events ("taskId", seq, type, at, "agentId", turn, version, data)
    SELECT ${id}, seq, type, at, "agentId", turn, version, data
    FROM events WHERE "taskId" = ${sourceId} AND seq <= ${firstEvents.length}`;
  await tx.$executeRaw`
    INSERT INTO blobs ("taskId", id, bytes)
    SELECT ${id}, id, bytes FROM blobs
    WHERE "taskId" = ${sourceId} AND id = ANY(${firstEvents.flatMap(blobIdsIn)}::text[])`;
}
