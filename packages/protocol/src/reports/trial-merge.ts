import { z } from "zod";
import { GitObjectId, Id, Time } from "../primitives.ts";

export const TRIAL_LIMITS = { branches: 100, conflicts: 200, namedFiles: 20, minutes: 10 } as const;

/** `paths` may be only the first of `count`. */
export const ConflictFiles = z.object({ paths: z.array(z.string()), count: z.int() });
export type ConflictFiles = z.infer<typeof ConflictFiles>;

export const TriedBranch = z.object({
  taskId: Id,
  /** The tip that was tried. Null when the remote has no such branch. */
  commit: GitObjectId.nullable(),
  /**
   * `clean` merged after the clean ones before it, and `conflictsWithOthers` did not. `needsParent` is stacked on
   * a branch that did not merge. The base already holds all that an `inBase` changes.
   */
  outcome: z.enum([
    "clean",
    "conflictsWithBase",
    "conflictsWithOthers",
    "needsParent",
    "unrelated",
    "inBase",
    "gone",
  ]),
  files: ConflictFiles.nullable(),
});
export type TriedBranch = z.infer<typeof TriedBranch>;

export const TrialResult = z.object({
  baseCommit: GitObjectId,
  /** The clean ones come first, in the order in which they merged. */
  branches: z.array(TriedBranch),
  /** Pairs that each merge alone, and not together. May be only the first of `conflictCount`. */
  conflicts: z.array(z.object({ taskIds: z.array(Id), files: ConflictFiles })),
  conflictCount: z.int(),
});
export type TrialResult = z.infer<typeof TrialResult>;

export const TrialMerge = z.object({
  repoId: Id,
  repoName: z.string(),
  baseBranch: z.string(),
  status: z.enum(["pending", "done", "failed"]),
  /** Branches past the limit, which were not tried. */
  untried: z.int(),
  result: TrialResult.nullable(),
  problem: z.string().nullable(),
  /** When the remote's tips were last compared with those that were tried. */
  checkedAt: Time.nullable(),
});
export type TrialMerge = z.infer<typeof TrialMerge>;

/** Parents come before the branches that are stacked on them. */
export interface TrialPlan {
  baseBranch: string;
  branches: {
    taskId: string;
    branch: string;
    /** The tip as the log knows it. The remote's is what is tried. */
    commit: string;
    parentId: string | null;
    /** It and all that it is stacked on. Of two that conflict, it is the one to keep. */
    isReady: boolean;
  }[];
}
