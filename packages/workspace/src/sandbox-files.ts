import type { Checkpoint } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox/contract";
import pLimit from "p-limit";
import { Capturer } from "./capture.ts";
import { planCarryOver } from "./carry-over.ts";
import { type Capture, GitError, type OpenTaskOptions, type PathPolicy, type Worktree } from "./contract.ts";
import { AUTHOR } from "./git.ts";
import { type HiddenFiles, hiddenBy, type View } from "./hidden-files.ts";
import type { LfsFiles } from "./lfs-files.ts";
import { TASK_BRANCH_PREFIX } from "./remote-branches.ts";
import { isLeftOut } from "./selection.ts";
import { submodulesOf, submoduleWarnings } from "./submodules.ts";
import type { BranchTarget } from "./task-branch.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import { rawPath } from "./trees.ts";
import { type Look, WatchedWorkspace } from "./watched-workspace.ts";
import { WorkspaceGit, worktreeMarker } from "./workspace-git.ts";

/** Passes at removing files that a checkpoint lacks. Removing a .gitignore can uncover more. */
const CLEANING_PASSES = 20;
const NO_COMMITS = "The repo has no commits, so the task's branch will have no base for a pull request.";

/** Moves a task's files between its store and a sandbox. `TaskRepository` says what each method does. */
export class SandboxFiles {
  /** The workspace as `checkOut` leaves it. */
  readonly start: Checkpoint;
  private readonly target: BranchTarget;
  private readonly task: TaskStore;
  private readonly hidden: HiddenFiles;
  private readonly lfs: LfsFiles;
  private readonly onCheckedOut: OpenTaskOptions["onCheckedOut"];
  private readonly capturer: Capturer;
  private readonly watched = new WeakMap<Sandbox, WatchedWorkspace>();
  /** Captures and restores share the private index. */
  private readonly oneAtATime = pLimit(1);

  constructor(target: BranchTarget, onCheckedOut: OpenTaskOptions["onCheckedOut"]) {
    const { task, hidden, lfs, branch } = target;
    this.start = { ...task.start, headBranch: branch, leftOut: [] };
    this.target = target;
    this.task = task;
    this.hidden = hidden;
    this.lfs = lfs;
    this.onCheckedOut = onCheckedOut;
    this.capturer = new Capturer(task, lfs);
  }

  async checkOut(sandbox: Sandbox): Promise<string[]> {
    const workspace = await this.workspaceOf(sandbox);
    const policy = await this.hidden.policy();
    const view = await this.hidden.startAfresh(policy);
    await this.sendEverything(workspace, this.start, view);
    const { warnings } = await this.lfs.fillBase(workspace, hiddenBy(policy));
    await this.switchTo(workspace, this.start, view);
    return [...(await this.checkedOut(policy)), ...warnings];
  }

  async checkOutOver(sandbox: Sandbox, commit: string | null): Promise<string[] | null> {
    const workspace = await this.workspaceOf(sandbox);
    const policy = await this.hidden.policy();
    const view = await this.hidden.startAfresh(policy);
    const parts = { task: this.task, workspace, view, hides: hiddenBy(policy) };
    const plan = await planCarryOver(parts, commit).catch((error: unknown) => {
      // Setup can have damaged the private git folder.
      if (error instanceof GitError) return null;
      throw error;
    });
    if (!plan) return null;
    const { filled, warnings } = await this.lfs.fillBase(workspace, hiddenBy(policy));
    const rewritten = new Set(plan.changes.map(({ path }) => path));
    // Setup had only a pointer where there is content now.
    if (filled.some(({ path }) => !rewritten.has(path))) return null;
    await workspace.advance(this.start.tree, commit, plan.changes);
    await this.switchTo(workspace, { ...this.start, ...plan.position }, view, "keep");
    return [...(await this.checkedOut(policy)), ...warnings];
  }

  async prepareForCopies(sandbox: Sandbox): Promise<void> {
    await (await this.workspaceOf(sandbox)).refreshIndex();
  }

  async restore(sandbox: Sandbox, checkpoint: Checkpoint, worktreeId?: string): Promise<void> {
    if (!(await this.task.objects.isComplete(rootsOf(checkpoint), rootsOf(this.start)))) {
      throw new GitError(
        "checkpoint",
        "The checkpoint cannot be restored, because some of its objects are missing.",
      );
    }
    const workspace = await this.workspaceOf(sandbox, worktreeId);
    await this.mending(workspace, checkpoint, async () => {
      const view = await this.hidden.viewOf(checkpoint);
      await workspace.receive(this.task.streamPack(rootsOf(checkpoint), rootsOf(this.start), view), view);
      await this.lfs.fillCheckpoint(workspace, checkpoint.tree, (await this.hidden.concealment()).hides);
      await this.switchTo(workspace, checkpoint, view);
      await this.removeExtraFiles(workspace, checkpoint);
    });
  }

  async capture(sandbox: Sandbox, previous: Checkpoint | null, worktreeId?: string): Promise<Capture | null> {
    const watched = worktreeId ? undefined : this.watched.get(sandbox);
    const workspace = await this.workspaceOf(sandbox, worktreeId);
    const from = previous ?? this.start;
    const capture = await this.looking(workspace, from, (look) => watched?.capture(look) ?? look.scan());
    return capture || previous ? capture : { checkpoint: from, pack: null, patch: null, files: [] };
  }

  async captureNoticed(sandbox: Sandbox, previous: Checkpoint): Promise<Capture | null> {
    const watched = this.watched.get(sandbox) ?? new WatchedWorkspace(sandbox, this.task);
    this.watched.set(sandbox, watched);
    return this.looking(await this.workspaceOf(sandbox), previous, (look) => watched.captureNoticed(look));
  }

  worktree(id: string): Worktree {
    return {
      capture: (sandbox, previous) => this.capture(sandbox, previous, id),
      restore: (sandbox, checkpoint) => this.restore(sandbox, checkpoint, id),
      open: async (sandbox, checkpoint, inUse) => {
        if ((await sandbox.stat(worktreeMarker(id))).type === "file") return;
        await (await this.workspaceOf(sandbox)).arrangeWorktrees(inUse, id);
        await this.restore(sandbox, checkpoint, id);
        await sandbox.writeFile(worktreeMarker(id), new Uint8Array());
      },
    };
  }

  async keepWorktrees(sandbox: Sandbox, ids: string[]): Promise<void> {
    await (await this.workspaceOf(sandbox)).arrangeWorktrees(ids);
  }

  private async workspaceOf(sandbox: Sandbox, worktreeId?: string): Promise<WorkspaceGit> {
    return new WorkspaceGit(sandbox, { usesLfs: await this.lfs.isUsed(), worktreeId });
  }

  private async checkedOut(policy: PathPolicy): Promise<string[]> {
    await this.onCheckedOut?.(await this.hidden.list(policy), policy);
    if (this.start.head === null) return [NO_COMMITS];
    const submodules = await submodulesOf(this.task, hiddenBy(policy));
    return submoduleWarnings(submodules, this.target.transport.remote.url);
  }

  private looking(
    workspace: WorkspaceGit,
    previous: Checkpoint,
    capture: (look: Look) => Promise<Capture | null>,
  ): Promise<Capture | null> {
    return this.mending(workspace, previous, async () => {
      const concealment = await this.hidden.concealment();
      return capture({
        ...{ workspace, previous, hides: concealment.hides },
        scan: () => this.capturer.capture(workspace, previous, concealment),
        sendSince: async (held) => {
          const view = await this.hidden.viewOf(previous);
          await workspace.receive(this.task.streamPack([previous.tree], rootsOf(held), view), view);
        },
      });
    });
  }

  /** Commands can damage the private git folder, and change files under us. One more try mends both. */
  private mending<Result>(
    workspace: WorkspaceGit,
    checkpoint: Checkpoint,
    action: () => Promise<Result>,
  ): Promise<Result> {
    return this.oneAtATime(async () => {
      try {
        return await action();
      } catch (error) {
        if (!(error instanceof GitError)) throw error;
        await this.sendEverything(workspace, checkpoint, await this.hidden.viewOf(checkpoint));
        return action();
      }
    });
  }

  private sendEverything(workspace: WorkspaceGit, checkpoint: Checkpoint, view: View): Promise<void> {
    return workspace.receive(this.task.streamPack(rootsOf(this.start, checkpoint), [], view), view);
  }

  private switchTo(
    workspace: WorkspaceGit,
    { tree, head, headBranch, leftOut }: Checkpoint,
    view: View,
    files: "keep" | "reset" = "reset",
  ): Promise<void> {
    const fileBytes = String(this.task.limits.fileBytes);
    // A fork's first checkpoints name its source's branch.
    const branch = headBranch?.startsWith(TASK_BRANCH_PREFIX) ? this.target.branch : headBranch;
    return workspace.switchTo(
      [tree, head, branch, this.target.baseBranch, this.start.head, AUTHOR.name, AUTHOR.email, fileBytes],
      view,
      leftOut.map(({ path }) => rawPath(path)),
      files,
    );
  }

  /** What the checkpoint left out was there when it was taken, and stays. */
  private async removeExtraFiles(workspace: WorkspaceGit, { tree, leftOut }: Checkpoint): Promise<void> {
    const spared = new Set(leftOut.map(({ path }) => path));
    // No checkpoint has a denied file, such as a .env that setup wrote.
    const { hides } = await this.hidden.concealment();
    const skipped = [...spared].filter((path) => path.endsWith("/")).map((path) => rawPath(path));
    for (let pass = 0; pass < CLEANING_PASSES; pass++) {
      const scan = await workspace.scan(tree, this.task.limits.scannedFiles, skipped);
      const found = [
        ...scan.untracked.map(({ path }) => path),
        ...scan.nestedRepos.map((folder) => `${folder}.git`),
        ...scan.submodules.fresh,
        ...scan.submodules.added,
      ];
      const extra = found.filter((path) => !isLeftOut(path, spared) && !hides(path));
      if (extra.length === 0) return;
      await workspace.remove(extra);
    }
    throw new GitError("checkpoint", "The checkpoint cannot be restored, because new files keep appearing.");
  }
}
