import { z } from "zod";
import { GitObjectId } from "./primitives.ts";

export const LeftOut = z.object({ path: z.string(), reason: z.string() });
export type LeftOut = z.infer<typeof LeftOut>;

/** A workspace's state, named by git objects. */
export const Checkpoint = z.object({
  /** Every file that git does not ignore, committed or not. */
  tree: GitObjectId,
  /** The workspace's own HEAD, which carries the agent's commits. Null before the first commit. */
  head: GitObjectId.nullable(),
  /** The branch checked out, or null when detached. */
  headBranch: z.string().nullable(),
  leftOut: z.array(LeftOut),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

export const FileChange = z.object({
  path: z.string(),
  /** Where a renamed file was before. */
  oldPath: z.string().optional(),
  /** Lines. Both are null for a binary file. */
  added: z.int().nullable(),
  removed: z.int().nullable(),
});
export type FileChange = z.infer<typeof FileChange>;
