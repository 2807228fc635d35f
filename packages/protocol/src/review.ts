import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { Actor, GitObjectId, requiredText, storableText } from "./primitives.ts";

export const LineComment = z.strictObject({
  path: requiredText(INPUT_LIMITS.urlChars),
  line: z.int().min(1),
  /** `old` is a line of the base that the change removed. */
  side: z.enum(["new", "old"]).optional(),
  text: requiredText(INPUT_LIMITS.noteChars),
});
export type LineComment = z.infer<typeof LineComment>;

/** It becomes one follow-up message. */
export const ReviewRequest = z.strictObject({
  text: storableText(INPUT_LIMITS.noteChars).optional(),
  comments: z.array(LineComment).max(INPUT_LIMITS.reviewComments),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

/** A file's name is the repo's or the agent's text, so inside a person's message it must not pass for their words. */
export function pathInMessage(path: string): string {
  return /[\p{Cc}"]/u.test(path) ? JSON.stringify(path) : path;
}

export const DiffQuery = z.strictObject({ since: z.enum(["base", "lastTurn"]).optional() });
export type DiffQuery = z.infer<typeof DiffQuery>;

export const REVIEW_EVENTS = {
  /** Someone else's push has made `commit` the tip of the task's branch. */
  "branch.moved": z.object({ commit: GitObjectId }),
  /** Starts a turn that merges the base branch into the task's. */
  "update.requested": z.object({ by: Actor }),
  /** The update has merged what there was to merge. The agent is called only if there are `conflicts`. */
  "update.merged": z.object({ summary: z.string(), conflicts: z.array(z.string()) }),
  /**
   * The task stands on another commit of its base branch from now on. `baselineTree` is that commit with setup's
   * changes. The next checkpoint, whose cause is `merge`, holds it.
   */
  "base.updated": z.object({
    baseCommit: GitObjectId,
    baselineTree: GitObjectId,
    /** People merged it into the task's branch themselves, and the `branch.merged` before this brought it. */
    isOnBranch: z.boolean(),
  }),
} as const;
