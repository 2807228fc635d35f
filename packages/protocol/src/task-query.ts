import type { z } from "zod";
import { SearchText, TaskFilter, TimeSpan } from "./insights/filters.ts";
import { PageQuery } from "./primitives.ts";
import { TaskKind, TaskStatus, Verdict } from "./tasks.ts";

export const TaskQuery = PageQuery.extend({
  ...TaskFilter.shape,
  /** When it was asked for. */
  ...TimeSpan.shape,
  /** Searches the prompt and the branch. */
  q: SearchText.optional(),
  status: TaskStatus.optional(),
  verdict: Verdict.optional(),
  /** Rehearsals are listed only when asked for. */
  kind: TaskKind.optional(),
});
export type TaskQuery = z.infer<typeof TaskQuery>;
