import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { Actor, GitObjectId, Id, PageQuery, storableText, Time } from "./primitives.ts";
import { RequestedHost } from "./requested-hosts.ts";
import { RuleSource } from "./settings.ts";
import { Mode, Verdict } from "./tasks.ts";
import { Question, ToolPreview } from "./tool-details.ts";

const ToolRequest = z.object({
  kind: z.literal("tool"),
  callId: z.string(),
  tool: z.string(),
  input: z.string(),
  preview: ToolPreview,
  reason: z.string(),
  rule: RuleSource.optional(),
  /** The allow rules that scope `task` or `repo` adds. Empty when no rule could cover the call. */
  rules: z.array(z.string()),
});
const HostRequest = z.object({
  kind: z.literal("host"),
  /** Null when it was the repo's setup that needed the hosts. */
  callId: z.string().nullable(),
  hosts: z.array(RequestedHost),
  /** The command or URL that needed them. */
  neededBy: z.string(),
  /** Why the classifier left it to a person. */
  reason: z.string().optional(),
});
export type HostRequest = z.infer<typeof HostRequest>;
const PlanRequest = z.object({
  kind: z.literal("plan"),
  callId: z.string(),
  /** Markdown. */
  plan: z.string(),
});
const QuestionRequest = z.object({
  kind: z.literal("question"),
  callId: z.string(),
  questions: z.array(Question),
});

const PushRequest = z.object({
  kind: z.literal("push"),
  callId: z.null(),
  branch: z.string(),
  commit: GitObjectId,
  verdict: Verdict,
  headline: z.string(),
});

export const ApprovalRequest = z.discriminatedUnion("kind", [
  ToolRequest,
  HostRequest,
  PlanRequest,
  QuestionRequest,
  PushRequest,
]);
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;

export const ApprovalScope = z.enum(["once", "task", "repo"]);
export const ApprovalStatus = z.enum(["pending", "allowed", "denied", "expired", "void"]);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

export const DecisionRequest = z.strictObject({
  decision: z.enum(["allow", "deny"]),
  scope: ApprovalScope.optional(),
  note: storableText(INPUT_LIMITS.noteChars).optional(),
  /** For a question: its text, mapped to the answer. */
  answers: z.record(z.string(), storableText(INPUT_LIMITS.noteChars)).optional(),
  /** For a plan: the mode to go on in. */
  mode: Mode.optional(),
});
export type DecisionRequest = z.infer<typeof DecisionRequest>;

export const Decision = z.object({
  decision: z.enum(["allow", "deny"]),
  scope: ApprovalScope,
  note: z.string().optional(),
  answers: z.record(z.string(), z.string()).optional(),
  /** The mode that an approved plan goes on in. */
  mode: Mode.optional(),
  /** Nobody answered before the deadline. */
  expired: z.boolean(),
  by: Actor,
});
export type Decision = z.infer<typeof Decision>;

const stored = {
  id: Id,
  taskId: Id,
  taskTitle: z.string(),
  status: ApprovalStatus,
  createdAt: Time,
  deadline: Time,
  decision: Decision.nullable(),
};
export const Approval = z.discriminatedUnion("kind", [
  ToolRequest.extend(stored),
  HostRequest.extend(stored),
  PlanRequest.extend(stored),
  QuestionRequest.extend(stored),
  PushRequest.extend(stored),
]);
export type Approval = z.infer<typeof Approval>;

export const ApprovalQuery = PageQuery.extend({ status: ApprovalStatus.optional(), taskId: Id.optional() });
export type ApprovalQuery = z.infer<typeof ApprovalQuery>;
