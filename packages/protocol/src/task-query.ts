import { z } from "zod";
import { SearchText, TaskFilter, TimeSpan } from "./insights/filters.ts";
import { PageQuery } from "./primitives.ts";
import { TaskKind, TaskStatus, Verdict } from "./tasks.ts";

/** Of the reasons to wait. Its batch starts such a task without being asked. */
export const UNSTARTED_CODES = ["notStarted", "dependency"];

export const TaskQuery = PageQuery.extend({
  ...TaskFilter.shape,
  /** When it was asked for. */
  ...TimeSpan.shape,
  /** Searches the prompt and the branch. */
  q: SearchText.optional(),
  status: TaskStatus.optional(),
  /** Leaves out waiting tasks that go on by themselves. */
  waitingFor: z.literal("person").optional(),
  /** The verdict on the branch, which a later turn that changed nothing keeps. */
  verdict: Verdict.optional(),
  /** Rehearsals are listed only when asked for. */
  kind: TaskKind.optional(),
});
export type TaskQuery = z.infer<typeof TaskQuery>;
