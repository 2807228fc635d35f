import { z } from "zod";
import { Id, inQuery, requiredText, Time } from "../primitives.ts";
import { BATCH_LIMITS, batchTaskFields } from "./batches.ts";

const CSV_BASE64_CHARS = 4 * Math.ceil(BATCH_LIMITS.csvBytes / 3);
export const CSV_TOO_LARGE = `must be at most ${BATCH_LIMITS.csvBytes / 1024} KB`;

/** Takes either `list` or `csv`. */
export const PreviewBatchRequest = z.strictObject({
  /** Whose repos the tasks may name. */
  teamId: Id,
  /** For the tasks that name none. */
  repoId: Id.optional(),
  list: requiredText(BATCH_LIMITS.listChars).optional(),
  /** The file's bytes as they were saved, in base64. */
  csv: z.base64("must be base64").max(CSV_BASE64_CHARS, CSV_TOO_LARGE).optional(),
});
export type PreviewBatchRequest = z.infer<typeof PreviewBatchRequest>;

export const BatchPreview = z.object({
  /** As `createBatch` takes them. */
  tasks: z.array(z.object(batchTaskFields)),
  /** What was left out, or may have been misread. */
  notes: z.array(z.string()),
});
export type BatchPreview = z.infer<typeof BatchPreview>;

export const IssueQuery = z.strictObject({ after: inQuery(z.int().min(1).max(10_000)).optional() });
export type IssueQuery = z.infer<typeof IssueQuery>;

/** Anyone may have written its title. */
export const OpenIssue = z.object({
  number: z.int(),
  url: z.string(),
  title: z.string(),
  author: z.string(),
  labels: z.array(z.string()),
  updatedAt: Time,
  /** The newest task that was made for it. */
  taskId: Id.nullable(),
});
export type OpenIssue = z.infer<typeof OpenIssue>;
