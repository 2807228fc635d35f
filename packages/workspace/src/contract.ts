import type { Checkpoint, FileChange, GitCredential } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox/contract";

export interface Remote {
  /** An HTTP, HTTPS or SSH URL, or an absolute path. */
  url: string;
  credential: GitCredential | null;
}

/** An expected failure, with a message for a person that never holds a credential. */
export class GitError extends Error {
  readonly code:
    | "unreachable"
    | "auth"
    | "noSuchBranch"
    | "baseGone"
    | "conflict"
    | "rejected"
    | "checkpoint";

  constructor(code: GitError["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export interface Base {
  baseBranch: string;
  /** Both are null for a repo without commits. `settingsCommit` is the default branch's tip. */
  baseCommit: string | null;
  settingsCommit: string | null;
}

/** A worker's bare copy of one repo, shared by its tasks and by other workers on the same data folder. */
export interface Mirror {
  /** Fetches, and names the tips. Null asks for the default branch. */
  pin(baseBranch: string | null): Promise<Base>;
  /** Fetches only if a commit is missing. Rejects with `baseGone` when the remote has lost the base too. */
  ensure(base: Base): Promise<void>;
  /** Follows links within the repo. Null when there is no such file. */
  readFile(
    commit: string,
    path: string,
    maxBytes: number,
  ): Promise<{ bytes: Buffer; truncated: boolean } | null>;
  /** The task's own object store, in `folder`. What a sandbox sends never enters the shared mirror. */
  openTask(options: { folder: string; base: Base; branch: string }): Promise<TaskRepository>;
}

export interface Capture {
  checkpoint: Checkpoint;
  /** The objects that the base and the earlier checkpoints lack. */
  pack: Buffer | null;
  /** Against the previous checkpoint, for people to read. Both are cut short when very long. */
  patch: Buffer | null;
  files: FileChange[];
}

export interface DeliveryRequest {
  baseline: Checkpoint;
  checkpoint: Checkpoint;
  /** The `tree` of the previous delivery, and the last commit pushed. Null before the first. */
  previous: { tree: string; commit: string | null } | null;
  message: string;
  signal: AbortSignal;
  /** The last moment to call a push off, by rejecting. */
  beforePush?(): Promise<void>;
}

export interface Delivery {
  /** Null when this delivery changed nothing. A repeat of a push that had landed gives that same commit. */
  commit: string | null;
  /** That of the checkpoint which was delivered. The commit's own lacks setup's changes, and has people's. */
  tree: string;
  files: FileChange[];
}

export interface TaskRepository {
  /** Takes in a stored pack, in the log's order. Adding one twice is harmless. */
  addPack(pack: Buffer): Promise<void>;
  /** Fills an empty workspace with the base, on the task's branch. Resolves with warnings for people. */
  checkOut(sandbox: Sandbox): Promise<string[]>;
  /** Makes a checked-out workspace equal to the checkpoint, HEAD included. Ignored files stay. */
  restore(sandbox: Sandbox, checkpoint: Checkpoint): Promise<void>;
  /** Null when nothing changed since `previous`. With no `previous`, compares with the base and is never null. */
  capture(sandbox: Sandbox, previous: Checkpoint | null): Promise<Capture | null>;
  /** The task's own result against the base, as `git apply` accepts it. */
  diff(baseline: Checkpoint, checkpoint: Checkpoint): Promise<Buffer>;
  /** Pushes one commit onto the tip of the task's branch, never by force. */
  deliver(request: DeliveryRequest): Promise<Delivery>;
}
