import { z } from "zod";
import { Id, Moment, storableText } from "../primitives.ts";

export const SEARCH_CHARS = 200;

/** Each of its words must begin a word of what is searched. */
export const SearchText = storableText(SEARCH_CHARS);

/** `from` is inside the span and `to` is not. */
export const TimeSpan = z.object({ from: Moment.optional(), to: Moment.optional() });

/** What the task list and the charts can both be narrowed to. */
export const TaskFilter = z.object({
  teamId: Id.optional(),
  repoId: Id.optional(),
  batchId: Id.optional(),
  /** Who asked for the task. */
  userId: Id.optional(),
  model: storableText(300).optional(),
});
export type TaskFilter = z.infer<typeof TaskFilter>;

export const Named = z.object({ id: z.string(), name: z.string() });
export type Named = z.infer<typeof Named>;

/** Values that occur among the caller's tasks. */
export const TaskFilterOptions = z.object({
  people: z.array(Named),
  models: z.array(z.string()),
  /** The latest ones. */
  batches: z.array(Named),
});
export type TaskFilterOptions = z.infer<typeof TaskFilterOptions>;
