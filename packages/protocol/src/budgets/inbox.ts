import { z } from "zod";
import { Approval, DecisionRequest } from "../approvals.ts";
import { Actor, Id } from "../primitives.ts";

/** The most approvals that the inbox shows, and that one request decides. */
export const INBOX_APPROVALS = 500;

export const InboxEntry = z.object({
  approval: Approval,
  repoId: Id,
  repoName: z.string(),
  requestedBy: Actor,
  /** Why the caller may not allow it. Null when they may. */
  barred: z.string().nullable(),
});
export type InboxEntry = z.infer<typeof InboxEntry>;

/** The pending approvals of one team that ask for the same thing, oldest first. */
export const InboxGroup = z.object({
  /** Stays the same while approvals join and leave the group. */
  key: z.string(),
  teamId: Id,
  teamName: z.string(),
  entries: z.array(InboxEntry),
});
export type InboxGroup = z.infer<typeof InboxGroup>;

export const InboxCount = z.object({ pending: z.int() });
export type InboxCount = z.infer<typeof InboxCount>;

/** `pending` also counts the newer approvals that `INBOX_APPROVALS` left out. */
export const Inbox = InboxCount.extend({ items: z.array(InboxGroup), next: z.null() });
export type Inbox = z.infer<typeof Inbox>;

export const DecideManyRequest = DecisionRequest.extend({
  approvalIds: z.array(Id).min(1).max(INBOX_APPROVALS),
});
export type DecideManyRequest = z.infer<typeof DecideManyRequest>;

export const DecisionResult = z.object({
  approvalId: Id,
  /** `settled`: it was no longer pending. `refused`: it still is. */
  outcome: z.enum(["decided", "settled", "refused"]),
  /** Why, unless it was decided. */
  message: z.string().nullable(),
});
export type DecisionResult = z.infer<typeof DecisionResult>;
