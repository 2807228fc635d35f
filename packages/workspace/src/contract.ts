import type { Checkpoint, FileChange, GitCredential, RuleSource } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox/contract";
import type { Variants } from "./variants.ts";

export interface Remote {
  /** An HTTP, HTTPS or SSH URL, or an absolute path. */
  url: string;
  credential: GitCredential | null;
  /** For a credential that expires: gives the one to use for the next command. */
  renew?(): Promise<GitCredential>;
}

/** An expected failure, with a message for a person that never holds a credential. */
export class GitError extends Error {
  readonly code:
    | "unreachable"
    /** Another writer was in the way, and may be gone soon. */
    | "busy"
    | "noSuchRepo"
    | "auth"
    | "noSuchBranch"
    | "baseGone"
    | "conflict"
    | "markers"
    /** The change touches a path that Edit is denied, or holds a secret. */
    | "withheld"
    | "rejected"
    | "checkpoint";
  /** Git's own words, cut short, where they add something. */
  readonly detail: string | undefined;

  constructor(code: GitError["code"], message: string, detail?: string) {
    super(message);
    this.code = code;
    this.detail = detail;
  }

  /** For places that hold one text only. */
  get messageWithDetail(): string {
    return this.detail ? `${this.message} Git said: ${this.detail}` : this.message;
  }
}

export interface Base {
  baseBranch: string;
  /** Both are null for a repo without commits. `settingsCommit` is the default branch's tip. */
  baseCommit: string | null;
  settingsCommit: string | null;
}

export interface PathPolicy {
  /** The path is absolute, as the sandbox has it. */
  denying(access: "read" | "edit", path: string): RuleSource | null;
}

export interface HiddenFile {
  path: string;
  rule: RuleSource;
}

export interface OpenTaskOptions {
  folder: string;
  base: Base;
  branch: string;
  /** The policy in force. What is worked out from it is kept for as long as this gives the same object. */
  policy(): Promise<PathPolicy>;
  /** Hears which of the base's files a `checkOut` has hidden. */
  onCheckedOut?(hidden: HiddenFile[], policy: PathPolicy): Promise<void>;
}

/** For reading many of a commit's files at once. No link is followed. */
export interface CommitFiles {
  kinds: ReadonlyMap<string, "file" | "executable" | "link" | "submodule">;
  /** A link gives its target's path. A file past either limit is left out. */
  read(paths: string[], limits: { fileBytes: number; totalBytes: number }): Promise<Map<string, Uint8Array>>;
}

/** A worker's bare copy of one repo, shared by its tasks and by other workers on the same data folder. */
export interface Mirror {
  /** Fetches, and names the tips. Null asks for the default branch. */
  pin(baseBranch: string | null): Promise<Base>;
  /** Fetches only if a commit is missing. Rejects with `baseGone` when the remote has lost the base too. */
  ensure(base: Base): Promise<void>;
  /** Follows links within the repo. Null when there is no such file, or `mayRead` refuses it or what it leads to. */
  readFile(
    commit: string,
    path: string,
    maxBytes: number,
    mayRead?: (path: string) => boolean,
  ): Promise<{ bytes: Buffer; truncated: boolean } | null>;
  /** The names in a commit's top folder, each folder's with a slash after it. A very long list is cut short. */
  listTop(commit: string): Promise<string[]>;
  /** Every file and submodule of a commit, by path, with its object id. */
  listFiles(commit: string): Promise<Map<string, string>>;
  filesOf(commit: string | null): Promise<CommitFiles>;
  /** A folder of a commit as a tar stream, less the files that `mayRead` refuses. "" is the top. */
  archive(commit: string, folder: string, mayRead: (path: string) => boolean): AsyncIterable<Uint8Array>;
  /** Finds out whether the credential may make this branch at `commit`, and changes nothing on the remote. */
  tryPush(commit: string | null, branch: string): Promise<{ ok: boolean; message: string }>;
  /** The task's own object store, in `folder`. What a sandbox sends never enters the shared mirror. */
  openTask(options: OpenTaskOptions): Promise<TaskRepository>;
}

export interface Capture {
  checkpoint: Checkpoint;
  /** The objects that the base and the earlier checkpoints lack, after the content of new LFS files. */
  pack: Buffer | null;
  /** Against the previous checkpoint, for people to read. Both are cut short when very long. */
  patch: Buffer | null;
  files: FileChange[];
}

/** What a checkpoint stands on. It moves when the base branch is merged in. */
export interface Footing {
  baseCommit: string | null;
  /** That commit's tree with setup's changes. */
  baselineTree: string;
}

/** A checkpoint's tree, of now or of before an update from the base. */
export interface PlacedTree {
  tree: string;
  footing: Footing;
}

export interface NewFooting extends Footing {
  baseCommit: string;
}

/** What the log knows of the task's branch. */
export interface Delivered {
  /** The checkpoint tree that the branch holds: the last delivery's, or the `to` of a later merge. */
  tree: string;
  /** The last commit pushed. */
  commit: string | null;
  /** The tip that was merged since. The workspace has settled every conflict with it. */
  mergedCommit?: string;
  /** That of `tree`. Where it is not the task's, the next delivery is a merge commit. The default is the task's. */
  footing?: Footing;
}

export interface BranchRequest {
  baseline: Checkpoint;
  checkpoint: Checkpoint;
  /** Null before the first delivery or merge. */
  previous: Delivered | null;
  /** The tip of the last merge, before which no commit is named again. */
  seenCommit?: string;
  /** An update, which needs the branch. With nothing to push, a tip that is not the task's last commit is vetted and counts as delivered. */
  provesTip?: boolean;
  signal: AbortSignal;
}

/** People's changes, as the difference between two checkpoint trees. */
export interface BranchChange {
  from: string;
  to: string;
  /** When `from` has only just been worked out: the trees that a merge has to store, and stored ones to build on. */
  unstored?: { trees: string[]; madeFrom: string[] };
}

export interface Incoming extends BranchChange {
  /** The branch's tip. */
  commit: string;
  /** People's newest commits, a line each. */
  subjects: string[];
  /** A push of this task that the log has not heard of. */
  unlogged: Delivery | null;
  /** That of `to`, when people have put the branch on another commit of the base branch. */
  footing: NewFooting | null;
  /** In place of `footing`, when an undelivered update has taken the task past that commit, so that it stays put. */
  branchFooting?: NewFooting;
}

export interface WorkspaceMerge extends Capture {
  /** Files that now hold conflict markers. */
  marked: string[];
  /** Conflicts that markers cannot show, as in a binary or deleted file. People's version stands. */
  replaced: string[];
  /** For people: which of their LFS files came without content. */
  warnings?: string[];
}

/** A starting patch on the task's base: the tree that it gives, or the files in which the base has since conflicted. */
export type PatchFit = { tree: string } | { conflicts: string[] } | { refusal: string };

export interface WorktreeMerge extends WorkspaceMerge {
  /** Changes that stayed behind, because a rule denies them. */
  withheld: string[];
}

/** A subagent's own copy of the files, with its own HEAD and index. It borrows the workspace's objects. */
export interface Worktree extends Pick<TaskRepository, "capture" | "restore"> {
  /** Makes it from the checkpoint, unless this disk has it already. `inUse` names all that must stay. */
  open(sandbox: Sandbox, checkpoint: Checkpoint, inUse: string[]): Promise<void>;
}

export interface SecretSpellings {
  name: string;
  /** The forms in which its value is looked for. */
  spellings: string[];
}

export interface DeliveryRequest extends BranchRequest {
  message: string;
  secrets: SecretSpellings[];
  /** Every merge of people's commits that the checkpoint holds, oldest first. A new branch starts with them. */
  merged: BranchChange[];
  /** The same request with the same date gives the same commit. The default is now. */
  dateSeconds?: number;
  /** Hears of each commit before it is pushed, and calls the push off by rejecting. The tip can move meanwhile. */
  vet?(candidate: Candidate): Promise<void>;
  /** The last moment to call a push off, by rejecting. */
  beforePush?(): Promise<void>;
}

/** A commit that is about to be pushed. */
export interface Candidate {
  commit: string;
  /** The newest commit of the base branch that it holds. */
  baseCommit: string | null;
  /** As in `Delivery`. */
  leftOut: string[];
  /** It is the branch's tip already, and only has to be proved. */
  isPushed?: boolean;
}

export interface Delivery {
  /** Null when this delivery changed nothing. A repeat of a push that had landed gives that same commit. */
  commit: string | null;
  /** That of the checkpoint which was delivered. The commit's own lacks setup's changes, and has people's. */
  tree: string;
  files: FileChange[];
  /** Paths whose changes stayed behind, because they were made before a Read deny came to cover them. */
  leftOut?: string[];
}

export interface TaskRepository {
  readonly variants: Variants;
  /** For a sandbox other than the agent's. What it is filled with is not taken for what the agent's holds. */
  aside(): TaskRepository;
  /** Takes in a stored pack, in the log's order. Adding one twice is harmless. */
  addPack(pack: Buffer): Promise<void>;
  /** The base's files that the policy in force keeps out of a sandbox. */
  hiddenFiles(): Promise<HiddenFile[]>;
  /** Whether the last sandbox filled from this folder lacks other files, or older versions, than it now should. */
  hidesOtherFiles(checkpoint: Checkpoint | null): Promise<boolean>;
  /** Fills an empty workspace with the base, less its hidden files. Resolves with warnings for people. */
  checkOut(sandbox: Sandbox): Promise<string[]>;
  /**
   * Like `checkOut`, for a workspace that was checked out at `commit`, maybe for another task, and then set up.
   * What setup changed or made stays. Null when that cannot be, since the base has changed the same files.
   */
  checkOutOver(sandbox: Sandbox, commit: string | null): Promise<string[] | null>;
  /** A bash script that fetches the base's submodules through the sandbox's proxy. Null when it has none. */
  submoduleScript(): Promise<string | null>;
  /** Before a workspace that was set up is kept for `checkOutOver`, which is then quicker. */
  prepareForCopies(sandbox: Sandbox): Promise<void>;
  /** Makes a checked-out workspace equal to the checkpoint, HEAD included. Ignored files stay. */
  restore(sandbox: Sandbox, checkpoint: Checkpoint): Promise<void>;
  /** Null when nothing changed since `previous`. With no `previous`, compares with the base and is never null. */
  capture(sandbox: Sandbox, previous: Checkpoint | null): Promise<Capture | null>;
  /** The same, but it trusts the sandbox's watch on its folders, which a few kinds of write escape. */
  captureNoticed(sandbox: Sandbox, previous: Checkpoint): Promise<Capture | null>;
  /** `commit` is the one that the patch was made against. Needs no sandbox. */
  fitPatch(patch: Buffer, commit: string): Promise<PatchFit>;
  /** In place of the first `capture`. It leaves the workspace as `patched` has it. */
  startWithPatch(sandbox: Sandbox, patchedTree: string): Promise<{ baseline: Capture; patched: Capture }>;
  /** The task's own result against the base, or against what it was `since`, as `git apply` accepts it. */
  diff(baseline: Pick<Checkpoint, "tree">, checkpoint: Checkpoint, since?: PlacedTree): Promise<Buffer>;
  /** Fetches the base branch. Null when the task stands on its tip already. Rejects an update that is not safe. */
  nextFooting(request: BranchRequest): Promise<NewFooting | null>;
  /** What people have changed on the task's branch. Null when there is no such branch. */
  incoming(request: BranchRequest): Promise<Incoming | null>;
  /**
   * The checkpoint with these changes merged in, for `restore`. Its pack also holds each change's `to`. Where they
   * bring it onto this repository's base from another, `baselineTree` is stored too, and HEAD moves to the base.
   */
  merge(checkpoint: Checkpoint, changes: BranchChange[], baselineTree?: string): Promise<WorkspaceMerge>;
  worktree(id: string): Worktree;
  /** Removes every other from the sandbox. */
  keepWorktrees(sandbox: Sandbox, ids: string[]): Promise<void>;
  /** The checkpoint with a worktree's changes merged in, for `restore`. Where no markers fit, the worktree's stand. */
  mergeWorktree(checkpoint: Checkpoint, change: BranchChange): Promise<WorktreeMerge>;
  /** Pushes one commit onto the tip of the task's branch: never by force, nor with markers, secrets or denied edits. */
  deliver(request: DeliveryRequest): Promise<Delivery>;
}
