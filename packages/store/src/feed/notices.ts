import { z } from "zod";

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
