import type { Checkpoint } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox/contract";
import {
  type BranchChange,
  type BranchRequest,
  type Capture,
  type Delivery,
  type DeliveryRequest,
  GitError,
  type HiddenFile,
  type Incoming,
  type NewFooting,
  type OpenTaskOptions,
  type PatchFit,
  type PlacedTree,
  type TaskRepository,
  type WorkspaceMerge,
  type Worktree,
  type WorktreeMerge,
} from "./contract.ts";
import { DeliveryRun } from "./delivery.ts";
import { readable } from "./git.ts";
import { HiddenFiles, hiddenBy } from "./hidden-files.ts";
import { LfsFiles } from "./lfs-files.ts";
import { GIT_LIMITS, inMib } from "./limits.ts";
import { SandboxFiles } from "./sandbox-files.ts";
import { fitPatch, startWithPatch } from "./starting-patch.ts";
import { submoduleScript, submodulesOf } from "./submodules.ts";
import { type BranchTarget, TaskBranch } from "./task-branch.ts";
import { TaskStore, type TaskStoreOptions } from "./task-store.ts";
import type { Transport } from "./transport.ts";
import { applicablePatch } from "./trees.ts";
import { Variants } from "./variants.ts";
import { mergeIntoCheckpoint } from "./workspace-merge.ts";
import { mergeWorktree } from "./worktree-merge.ts";

interface TaskOptions extends TaskStoreOptions, OpenTaskOptions {
  transport: Transport;
  isAside?: boolean;
}

export async function openTaskRepository(options: TaskOptions): Promise<TaskRepository> {
  return new GitTaskRepository(await TaskStore.open(options), options);
}

class GitTaskRepository implements TaskRepository {
  readonly variants: Variants;
  private readonly options: TaskOptions;
  private readonly task: TaskStore;
  private readonly target: BranchTarget;
  private readonly hidden: HiddenFiles;
  private readonly files: SandboxFiles;

  constructor(task: TaskStore, options: TaskOptions) {
    const { base, branch, transport, policy, onCheckedOut, isAside } = options;
    this.options = options;
    this.variants = new Variants(task);
    this.task = task;
    this.hidden = new HiddenFiles(task, policy, { isKept: !isAside });
    const lfs = new LfsFiles(task, transport);
    this.target = { task, transport, branch, baseBranch: base.baseBranch, hidden: this.hidden, lfs };
    this.files = new SandboxFiles(this.target, onCheckedOut);
  }

  aside(): TaskRepository {
    return new GitTaskRepository(this.task, { ...this.options, onCheckedOut: undefined, isAside: true });
  }

  addPack(pack: Buffer): Promise<void> {
    return this.task.addPack(pack);
  }

  async hiddenFiles(): Promise<HiddenFile[]> {
    return this.hidden.list(await this.hidden.policy());
  }

  hidesOtherFiles(checkpoint: Checkpoint | null): Promise<boolean> {
    return this.hidden.differFromSandbox(checkpoint ?? this.files.start);
  }

  checkOut(sandbox: Sandbox): Promise<string[]> {
    return this.files.checkOut(sandbox);
  }

  checkOutOver(sandbox: Sandbox, commit: string | null): Promise<string[] | null> {
    return this.files.checkOutOver(sandbox, commit);
  }

  prepareForCopies(sandbox: Sandbox): Promise<void> {
    return this.files.prepareForCopies(sandbox);
  }

  async submoduleScript(): Promise<string | null> {
    const submodules = await submodulesOf(this.task, hiddenBy(await this.hidden.policy()));
    return submoduleScript(submodules, this.target.transport.remote.url);
  }

  restore(sandbox: Sandbox, checkpoint: Checkpoint): Promise<void> {
    return this.files.restore(sandbox, checkpoint);
  }

  capture(sandbox: Sandbox, previous: Checkpoint | null): Promise<Capture | null> {
    return this.files.capture(sandbox, previous);
  }

  captureNoticed(sandbox: Sandbox, previous: Checkpoint): Promise<Capture | null> {
    return this.files.captureNoticed(sandbox, previous);
  }

  fitPatch(patch: Buffer, commit: string): Promise<PatchFit> {
    return fitPatch(this.target, patch, commit);
  }

  async startWithPatch(sandbox: Sandbox, patchedTree: string): ReturnType<TaskRepository["startWithPatch"]> {
    const afterSetup = (await this.capture(sandbox, null)) as Capture;
    const captures = await startWithPatch(this.task, afterSetup, patchedTree);
    await this.restore(sandbox, captures.patched.checkpoint);
    return captures;
  }

  async diff(
    baseline: Pick<Checkpoint, "tree">,
    checkpoint: Checkpoint,
    since?: PlacedTree,
  ): Promise<Buffer> {
    const result = await this.task.resultOf(baseline.tree, checkpoint.tree);
    const before = since ? await this.task.resultMoved(since) : this.task.start.tree;
    const patch = await applicablePatch(this.task.objects, before, result);
    if (patch.ok) return patch.stdout;
    const cause = patch.truncated
      ? `it is larger than ${inMib(GIT_LIMITS.outputBytes)}`
      : readable(patch.complaint);
    throw new GitError("checkpoint", `The task's diff cannot be made: ${cause}`);
  }

  deliver(request: DeliveryRequest): Promise<Delivery> {
    return new DeliveryRun(this.target, request).run();
  }

  incoming(request: BranchRequest): Promise<Incoming | null> {
    return new TaskBranch(this.target, request).incoming();
  }

  nextFooting(request: BranchRequest): Promise<NewFooting | null> {
    return new TaskBranch(this.target, request).nextFooting();
  }

  merge(checkpoint: Checkpoint, changes: BranchChange[], baselineTree?: string): Promise<WorkspaceMerge> {
    return mergeIntoCheckpoint(this.target, checkpoint, changes, baselineTree);
  }

  worktree(id: string): Worktree {
    return this.files.worktree(id);
  }

  keepWorktrees(sandbox: Sandbox, ids: string[]): Promise<void> {
    return this.files.keepWorktrees(sandbox, ids);
  }

  mergeWorktree(checkpoint: Checkpoint, change: BranchChange): Promise<WorktreeMerge> {
    return mergeWorktree(this.target, checkpoint, change);
  }
}
