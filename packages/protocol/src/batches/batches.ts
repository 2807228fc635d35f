import { z } from "zod";
import { ModelName } from "../models.ts";
import { Actor, BranchName, Id, MessageText, Moment, Name, PageQuery, Time } from "../primitives.ts";
import { Reason, Task, UpdateTaskRequest } from "../tasks.ts";

export const BATCH_LIMITS = { tasks: 200, csvBytes: 512 * 1024, listChars: 200_000, usd: 1_000_000 } as const;

/** The reasons for which a batch makes a task wait. `notStarted` is the start time, its turn or the cap. */
export const BATCH_WAIT_CODES = ["notStarted", "dependency", "batchBudget", "batchDeadline"] as const;
export type BatchWaitCode = (typeof BATCH_WAIT_CODES)[number];

export function waitsForBatch({ status, reason }: Pick<Task, "status" | "reason">): boolean {
  return status === "waiting" && BATCH_WAIT_CODES.some((code) => code === reason?.code);
}

const Usd = z.number().positive().max(BATCH_LIMITS.usd);
const Count = z.int().min(1).max(BATCH_LIMITS.tasks);
const IssueNumber = z
  .int()
  .min(1)
  .max(2 ** 31 - 1);

export const batchTaskFields = {
  repoId: Id,
  /** With an issue it may be left out, and is added to what the issue says. */
  prompt: MessageText.optional(),
  /** An open issue on the repo's forge. */
  issue: IssueNumber.optional(),
  /** The index in `tasks` of the task that must finish first. In the same repo, this one starts from its branch. */
  after: z.int().min(0).optional(),
  baseBranch: BranchName.optional(),
  model: ModelName.optional(),
  /** This task's own limit. */
  maxUsd: Usd.optional(),
};
export const BatchTaskRequest = z.strictObject(batchTaskFields);
export type BatchTaskRequest = z.infer<typeof BatchTaskRequest>;

export function tasksOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z
    .array(item)
    .min(1, "must hold a task")
    .max(BATCH_LIMITS.tasks, `must hold at most ${BATCH_LIMITS.tasks} tasks`);
}

/** The indexes of the first tasks found that wait for each other, or none. */
export function findCycle(tasks: Pick<BatchTaskRequest, "after">[]): number[] {
  for (const start of tasks.keys()) {
    const path: number[] = [];
    for (let at: number | undefined = start; at !== undefined; at = tasks[at]?.after) {
      if (path.includes(at)) return path.slice(path.indexOf(at));
      path.push(at);
    }
  }
  return [];
}

/** Null is no limit. */
export const batchBoundFields = {
  /** For all of its tasks together. */
  maxUsd: Usd.nullable().optional(),
  /** Open pull requests, or without a forge pushed branches. Tasks under way count too. */
  maxToReview: Count.nullable().optional(),
  /** Tasks at once. */
  maxRunning: Count.nullable().optional(),
};

/** What a batch passes on to each of its tasks. */
export const BatchTaskOptions = UpdateTaskRequest.omit({ baseBranch: true });

export const UpdateBatchRequest = z.strictObject({
  name: Name.optional(),
  startAt: Moment.optional(),
  deadline: Moment.nullable().optional(),
  ...batchBoundFields,
});
export type UpdateBatchRequest = z.infer<typeof UpdateBatchRequest>;

export const CreateBatchRequest = BatchTaskOptions.extend({
  ...UpdateBatchRequest.shape,
  name: Name,
  /** By default that of the first task's repo. */
  teamId: Id.optional(),
  tasks: tasksOf(BatchTaskRequest),
  /** Whether each repo is rehearsed at once. By default it is. */
  rehearse: z.boolean().optional(),
});
export type CreateBatchRequest = z.infer<typeof CreateBatchRequest>;

/** What is left out comes from the batch's `proposal`. */
export const ResumeBatchRequest = UpdateBatchRequest.pick({ deadline: true, maxUsd: true });
export type ResumeBatchRequest = z.infer<typeof ResumeBatchRequest>;

export const DropDependencyRequest = z.strictObject({ taskId: Id });
export type DropDependencyRequest = z.infer<typeof DropDependencyRequest>;

export const BatchQuery = PageQuery.extend({ teamId: Id.optional(), scheduleId: Id.optional() });
export type BatchQuery = z.infer<typeof BatchQuery>;

/** `stopped` is by the deadline or the budget. `waiting` is for people. */
export const BatchStatus = z.enum(["scheduled", "running", "stopped", "waiting", "finished", "cancelled"]);
export type BatchStatus = z.infer<typeof BatchStatus>;

/** Each task is in one. `held` ones wait for the batch, and `waiting` ones for something else. */
export const BatchCounts = z.object({
  held: z.int(),
  queued: z.int(),
  running: z.int(),
  waiting: z.int(),
  finished: z.int(),
  failed: z.int(),
  cancelled: z.int(),
});
export type BatchCounts = z.infer<typeof BatchCounts>;

export const Batch = z.object({
  id: Id,
  teamId: Id,
  name: z.string(),
  status: BatchStatus,
  createdBy: Actor,
  createdAt: Time,
  scheduleId: Id.nullable(),
  startAt: Time,
  deadline: Time.nullable(),
  /** Set while none of its tasks runs or could start unaided. */
  endedAt: Time.nullable(),
  maxUsd: z.number().nullable(),
  spentUsd: z.number(),
  /** Calls to a model without a price, which `spentUsd` leaves out. */
  unpricedCalls: z.int(),
  maxToReview: z.int().nullable(),
  toReview: z.int(),
  maxRunning: z.int().nullable(),
  counts: BatchCounts,
  /** The deadline or the budget, while that holds tasks back. */
  stoppedBy: Reason.nullable(),
  /** With `stoppedBy`: the values that a resume sets by default. */
  proposal: z.object({ deadline: Time.optional(), maxUsd: z.number().optional() }).nullable(),
});
export type Batch = z.infer<typeof Batch>;

export const BatchRehearsal = z.object({
  taskId: Id,
  repoId: Id,
  repoName: z.string(),
  hasEnded: z.boolean(),
  problems: z.array(z.string()),
});
export type BatchRehearsal = z.infer<typeof BatchRehearsal>;

export const BatchEntry = z.object({
  task: Task,
  /** It may have been deleted. */
  afterTaskId: Id.nullable(),
});
export type BatchEntry = z.infer<typeof BatchEntry>;

export const BatchDetail = Batch.extend({
  /** In the order in which they were given. */
  entries: z.array(BatchEntry),
  /** Each repo's latest, if it has had one since the batch was made. */
  rehearsals: z.array(BatchRehearsal),
});
export type BatchDetail = z.infer<typeof BatchDetail>;
