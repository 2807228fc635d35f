import type { z } from "zod";
import { Id, PageQuery } from "./primitives.ts";
import { TaskKind, TaskStatus } from "./tasks.ts";

export const TaskQuery = PageQuery.extend({
  status: TaskStatus.optional(),
  repoId: Id.optional(),
  teamId: Id.optional(),
  batchId: Id.optional(),
  /** Rehearsals are listed only when asked for. */
  kind: TaskKind.optional(),
});
export type TaskQuery = z.infer<typeof TaskQuery>;
