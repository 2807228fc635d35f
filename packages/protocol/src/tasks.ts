import { z } from "zod";
import { PatchRequest, UploadIds } from "./attachments/index.ts";
import { Usage } from "./conversation.ts";
import { ModelName } from "./models.ts";
import { Actor, BranchName, Id, MessageText, Seq, Time } from "./primitives.ts";
import { RepoSettings, StoredSettings } from "./settings.ts";
import { OpenTerminal } from "./terminal/open-terminal.ts";

export const Mode = z.enum(["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]);
export type Mode = z.infer<typeof Mode>;

export const TaskStatus = z.enum(["queued", "running", "waiting", "finished", "failed", "cancelled"]);
export type TaskStatus = z.infer<typeof TaskStatus>;

export function hasEnded(status: TaskStatus): boolean {
  return status === "finished" || status === "failed" || status === "cancelled";
}

export const Verdict = z.enum(["verified", "noNewFailures", "review", "failing", "unchecked", "noChange"]);
export type Verdict = z.infer<typeof Verdict>;

/** Why a task waits or has stopped. Clients show the message of a code that they do not know. */
export const Reason = z.object({
  code: z.string(),
  message: z.string(),
  /** What went wrong with the git remote, where that is why. */
  cause: z.string().optional(),
});
export type Reason = z.infer<typeof Reason>;

const MINUTES_IN_30_DAYS = 43_200;
const limitFields = {
  maxSteps: z.int().min(1).max(1_000_000),
  /** Time spent running. Waiting is free. */
  maxMinutes: z.number().positive().max(MINUTES_IN_30_DAYS),
  maxUsd: z.number().positive().max(1_000_000).nullable(),
};
export const TaskLimits = z.object(limitFields);
export type TaskLimits = z.infer<typeof TaskLimits>;

export const DEFAULT_TASK_LIMITS: TaskLimits = { maxSteps: 500, maxMinutes: 240, maxUsd: null };
export const DEFAULT_APPROVAL_TIMEOUT_MINUTES = 720;

export const Priority = z.enum(["low", "normal", "high"]);
export type Priority = z.infer<typeof Priority>;

export const TaskOptions = z.object({
  mode: Mode,
  model: z.string(),
  limits: TaskLimits,
  approvalTimeoutMinutes: z.number(),
  /** The task's own layer of the policy. */
  settings: StoredSettings.optional(),
  /** A task that was made without one is `normal`. */
  priority: Priority.optional(),
});
export type TaskOptions = z.infer<typeof TaskOptions>;

export const UpdateTaskRequest = z.strictObject({
  mode: Mode.optional(),
  model: ModelName.optional(),
  limits: z.strictObject(limitFields).partial().optional(),
  approvalTimeoutMinutes: z.number().positive().max(MINUTES_IN_30_DAYS).optional(),
  settings: RepoSettings.optional(),
  priority: Priority.optional(),
  /** Until the base is pinned. Null is the repo's default branch. */
  baseBranch: BranchName.nullable().optional(),
});
export type UpdateTaskRequest = z.infer<typeof UpdateTaskRequest>;

export const CreateTaskRequest = UpdateTaskRequest.extend({
  repoId: Id,
  prompt: MessageText,
  baseBranch: BranchName.optional(),
  teamId: Id.optional(),
  attachments: UploadIds.optional(),
  patch: PatchRequest.optional(),
});
export type CreateTaskRequest = z.infer<typeof CreateTaskRequest>;

export const MessageRequest = z.strictObject({ text: MessageText, attachments: UploadIds.optional() });
export type MessageRequest = z.infer<typeof MessageRequest>;

/** The body of both rewind and fork. */
export const RewindRequest = z.strictObject({ seq: Seq.min(1), text: MessageText.optional() });
export type RewindRequest = z.infer<typeof RewindRequest>;

export const TaskUsage = Usage.extend({
  /** The cost of the calls that had a price. It is `usd` unless that is null. */
  knownUsd: z.number(),
});
export type TaskUsage = z.infer<typeof TaskUsage>;

export const PullRequest = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(["open", "closed", "merged"]),
  draft: z.boolean(),
});
export type PullRequest = z.infer<typeof PullRequest>;

/** Why a proved commit was not pushed: it is one attempt of several, or its push was not approved. */
export const Hold = z.enum(["attempt", "denied"]);
export type Hold = z.infer<typeof Hold>;

/** The part of a task that is folded from its log. */
export const TaskProgress = TaskOptions.extend({
  status: TaskStatus,
  reason: Reason.nullable(),
  /** When a waiting task goes on by itself. */
  resumeAt: Time.nullable(),
  verdict: Verdict.nullable(),
  /** The agent's own account of its latest turn. */
  summary: z.string().nullable(),
  /** Null until a worker has looked up the repo's default branch. */
  baseBranch: z.string().nullable(),
  baseCommit: z.string().nullable(),
  /** The last commit delivered. The branch exists only once there is one. */
  commit: z.string().nullable(),
  /** The branch's tip, when someone else has pushed since. The verdict is then stale. */
  movedTo: z.string().nullable(),
  held: Hold.nullable(),
  /** While a person has the sandbox, or has asked for it. */
  terminal: OpenTerminal.optional(),
  /** How the task had ended, while it runs only for a terminal. */
  endedAs: z.object({ status: TaskStatus, reason: Reason.nullable() }).optional(),
  /** Of the latest proved commit. Unlike `verdict`, it outlasts a turn that changes nothing. */
  provedVerdict: Verdict.nullable(),
  pullRequest: PullRequest.nullable(),
  usage: TaskUsage,
  steps: z.int(),
  turn: z.int(),
  lastSeq: Seq,
  updatedAt: Time,
});
export type TaskProgress = z.infer<typeof TaskProgress>;

/** A rehearsal runs a repo's setup, services and checks with no model, and delivers nothing. */
export const TaskKind = z.enum(["task", "rehearsal"]);
export type TaskKind = z.infer<typeof TaskKind>;

export const Task = TaskProgress.extend({
  id: Id,
  kind: TaskKind,
  teamId: Id,
  repoId: Id,
  repoName: z.string(),
  title: z.string(),
  branch: z.string(),
  forkedFrom: Id.nullable(),
  /** Shared by the attempts at one prompt. */
  bestOfId: Id.nullable(),
  batchId: Id.nullable(),
  createdBy: Actor,
  createdAt: Time,
});
export type Task = z.infer<typeof Task>;
