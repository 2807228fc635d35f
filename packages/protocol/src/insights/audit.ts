import { z } from "zod";
import { Id, PageQuery, Time } from "../primitives.ts";
import { Named, SearchText, TimeSpan } from "./filters.ts";

/** Stands for a value that could be a secret. */
export const NOT_RECORDED = "(not recorded)";

/** Null is no value, or none that is known. Of a list, `from` holds what left it and `to` what joined it. */
export const AuditChange = z.object({
  field: z.string(),
  from: z.string().nullable(),
  to: z.string().nullable(),
});
export type AuditChange = z.infer<typeof AuditChange>;

export const AuditEntry = z.object({
  id: Id,
  at: Time,
  actor: z.object({ id: z.string().nullable(), name: z.string() }),
  tokenId: z.string().nullable(),
  /** A verb and its object, such as `updateRepo`. For a route it is the operation's id. */
  action: z.string(),
  target: z.object({ kind: z.string(), id: z.string().nullable(), name: z.string().nullable() }),
  teamId: z.string().nullable(),
  repoId: z.string().nullable(),
  changes: z.array(AuditChange),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

const AuditFilter = TimeSpan.extend({
  q: SearchText.optional(),
  actorId: Id.optional(),
  tokenId: Id.optional(),
  action: Id.optional(),
  targetId: Id.optional(),
  teamId: Id.optional(),
  repoId: Id.optional(),
});
export type AuditFilter = z.infer<typeof AuditFilter>;

export const AuditQuery = PageQuery.extend(AuditFilter.shape);
export type AuditQuery = z.infer<typeof AuditQuery>;

export const AuditExportQuery = z.strictObject({
  ...AuditFilter.shape,
  format: z.enum(["jsonl", "csv"]).default("jsonl"),
});
export type AuditExportQuery = z.infer<typeof AuditExportQuery>;

/** Values that occur in the audit log. People who were removed are among them. */
export const AuditFilterOptions = z.object({ actors: z.array(Named), actions: z.array(z.string()) });
export type AuditFilterOptions = z.infer<typeof AuditFilterOptions>;

/** `updateRepo` is "update repo". */
export function actionInWords(action: string): string {
  return action.replaceAll(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
}
