import { z } from "zod";
import { Checkpoint, FileChange } from "./checkpoints.ts";
import { WORKSPACE_DIR } from "./limits.ts";
import { BlobId } from "./primitives.ts";

export const SUBAGENT_LIMITS = {
  /** Levels below the root agent. */
  depth: 3,
  /** Of one parent, and also steps in progress in one task. */
  atOnce: 8,
} as const;

export const WORKTREES_DIR = "/var/nightjar/worktrees";
const WORKTREE = new RegExp(String.raw`${WORKTREES_DIR}/agent-[\da-f]{12}(?![\w.-])`, "g");

/** Where an agent's files are, by the id of the subagent that owns the worktree. Null is the workspace. */
export function folderOf(worktreeId: string | null): string {
  return worktreeId === null ? WORKSPACE_DIR : `${WORKTREES_DIR}/${worktreeId}`;
}

/** A path or a command, with each worktree's folder written as the workspace, of which it is a copy. */
export function asInWorkspace(text: string): string {
  return text.replaceAll(WORKTREE, WORKSPACE_DIR);
}

/** A subagent's events carry its `agentId`, these too. */
export const SUBAGENT_EVENTS = {
  /** It does the work of its parent's call `callId`. All that its type says is frozen here. */
  "subagent.started": z.object({
    parentId: z.string(),
    callId: z.string(),
    type: z.string(),
    description: z.string(),
    prompt: z.string(),
    system: z.string(),
    /** Without one it follows the task's. */
    model: z.string().optional(),
    tools: z.array(z.string()).optional(),
    disallowedTools: z.array(z.string()),
    readOnly: z.boolean(),
    skipsInstructions: z.boolean(),
    maxTurns: z.int().optional(),
    /** What its own worktree starts from. Without one it works on its parent's files. */
    worktree: Checkpoint.optional(),
  }),
  /** Its parent's call finishes next, together with the merge of its worktree. */
  "subagent.finished": z.object({ ok: z.boolean(), summary: z.string() }),
  /** As `checkpoint.saved`, for the worktree that the subagent `worktreeId` owns. */
  "worktree.saved": Checkpoint.extend({
    worktreeId: z.string(),
    callId: z.string().optional(),
    packBlobId: BlobId.nullable(),
    patchBlobId: BlobId.nullable(),
    files: z.array(FileChange),
  }),
} as const;
