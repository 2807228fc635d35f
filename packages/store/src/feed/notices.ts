import { z } from "zod";
import type { Transaction } from "../database.ts";

export const LOG_CHANNEL = "nightjar_log";

/** Says that a task's log has grown. The events themselves are read from the table. */
export const LogNotice = z.object({
  taskId: z.string(),
  lastSeq: z.int(),
  lastInputSeq: z.int(),
  leaseGeneration: z.int(),
  statusChanged: z.boolean(),
});
export type LogNotice = z.infer<typeof LogNotice>;

export const ACCESS_CHANNEL = "nightjar_access";

/** Says that someone's rights may have changed, or that a team has lost a repo. */
export const AccessNotice = z.object({ losingTeamId: z.string().optional() });
export type AccessNotice = z.infer<typeof AccessNotice>;

/** Sent when the transaction commits, and only then. */
export async function noticeAccess(tx: Transaction, notice: AccessNotice = {}): Promise<void> {
  await tx.$executeRaw`SELECT pg_notify(${ACCESS_CHANNEL}, ${JSON.stringify(notice)})`;
}
