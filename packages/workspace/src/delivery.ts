import { type BranchChange, type Delivery, type DeliveryRequest, GitError } from "./contract.ts";
import { AUTHOR_CONFIG } from "./git.ts";
import { hiddenBy } from "./hidden-files.ts";
import { GIT_LIMITS } from "./limits.ts";
import { carryChanges, filesWithMarkers, writeTree } from "./merge.ts";
import { screenCommit } from "./screening.ts";
import { type BranchTarget, TaskBranch } from "./task-branch.ts";
import type { TaskStore } from "./task-store.ts";
import { displayPath, listPaths } from "./trees.ts";
import { branchDeleted } from "./update-refusals.ts";

/** The base of the time plus the agent's changes, without setup's: now, and at the last logged delivery. */
interface Results {
  tree: string;
  previousTree: string;
}

/** What a commit is built on. */
interface Ground {
  parents: string[];
  /** What it would hold without the agent's changes. */
  tree: string;
}

/** A commit to push, or else the delivery's commit as the branch has it already. */
type Plan = { push: string; ground: Ground } | { landed: string | null } | { prove: string };

type Landing = Pick<Delivery, "commit" | "files">;

const ENDS_IN_OUR_TRAILER = /\nNightjar-\w+: .*$/;

/**
 * One delivery. A push can land without the log hearing of it, so each commit says in its trailers which
 * checkpoint it delivers and which logged delivery it follows. Any worker can then tell what the branch holds.
 */
export class DeliveryRun {
  private readonly target: BranchTarget;
  private readonly task: TaskStore;
  private readonly request: DeliveryRequest;
  private readonly branch: TaskBranch;
  private readonly startedSeconds: number;
  private leftOut: string[] = [];

  constructor(target: BranchTarget, request: DeliveryRequest) {
    this.target = target;
    this.task = target.task;
    this.request = request;
    this.startedSeconds = request.dateSeconds ?? Math.floor(Date.now() / 1000);
    this.branch = new TaskBranch(target, request);
  }

  async run(): Promise<Delivery> {
    const { tree } = this.request.checkpoint;
    const previous = this.branch.delivered(null);
    // A result is in no pack, so each worker works the previous one out again from its checkpoint.
    const results = {
      tree: await this.resultOf(tree),
      previousTree: await this.task.resultOn(previous),
    };
    // A push that has landed unlogged is not made again, and has left these out all the same.
    const { undone } = await this.target.hidden.undoChanges(
      await this.task.resultMoved(previous),
      results.tree,
    );
    this.leftOut = undone.map(displayPath);
    const { commit, files } = await this.land(results);
    return { commit, tree, files, ...(this.leftOut.length > 0 && { leftOut: this.leftOut }) };
  }

  private async land(results: Results): Promise<Landing> {
    let tip = await this.branch.readTip();
    for (let attempt = 0; attempt < GIT_LIMITS.attempts; attempt++) {
      const plan = tip === null ? await this.planFirst(results) : await this.planOnto(tip, results);
      if ("landed" in plan) return this.landingOf(plan.landed);
      const facts = { baseCommit: this.task.start.head, leftOut: this.leftOut };
      if ("prove" in plan) {
        await this.request.vet?.({ ...facts, commit: plan.prove, isPushed: true });
        return { commit: plan.prove, files: [] };
      }
      await this.request.vet?.({ ...facts, commit: plan.push });
      // Only now, since an upload cannot be taken back.
      await this.publishLfs(plan.push, plan.ground);
      await this.request.beforePush?.();
      const failure = await this.push(plan.push);
      if (failure === null) return this.landingOf(plan.push);
      // Someone may have pushed first, or our push landed and its answer was lost.
      const newTip = await this.branch.readTip();
      if (newTip === tip) throw failure;
      tip = newTip;
    }
    throw new GitError("busy", `The branch ${this.target.branch} kept moving.`);
  }

  private async landingOf(commit: string | null): Promise<Landing> {
    return { commit, files: commit === null ? [] : await this.branch.filesOf(commit) };
  }

  private async planFirst({ tree, previousTree }: Results): Promise<Plan> {
    if (this.request.provesTip) throw branchDeleted(this.target);
    const { start } = this.task;
    if (tree === start.tree || tree === previousTree) return { landed: null };
    const ground = { parents: start.head ? [start.head] : [], tree: start.tree };
    const commit = await this.commit(tree, ground, this.request.merged);
    return commit ? { push: commit, ground } : { landed: null };
  }

  private async planOnto(tip: string, { tree, previousTree }: Results): Promise<Plan> {
    const unlogged = await this.branch.findUnlogged(tip);
    const unloggedTree = unlogged?.tree ? await this.resultOf(unlogged.tree) : null;
    if (unlogged && unloggedTree === tree) return { landed: unlogged.commit };
    // A worker that wakes from a freeze must not undo what its successor delivered.
    if (unlogged && unlogged.startedSeconds > this.startedSeconds) {
      throw new GitError("busy", "Another worker delivered this task meanwhile.");
    }
    const { previous, provesTip } = this.request;
    const { branch, baseBranch } = this.target;
    const base = this.task.start.head;
    const delivered = this.branch.delivered(unlogged);
    const isStale = provesTip && tip !== previous?.commit;
    if (!unlogged && tree === previousTree && delivered.footing.baseCommit === base && !isStale)
      return { landed: null };
    // The task has to follow first, or its proof would take the base's changes for its own.
    if (await this.branch.movedBase(tip, unlogged))
      throw new GitError("conflict", `People have put ${branch} on another commit of ${baseBranch}.`);

    const withBase = await this.branch.withBase(tip, delivered, base);
    const from = unloggedTree ?? previousTree;
    const onto = await this.task.treeOf(tip);
    const merge = await carryChanges(this.task.objects, { from, to: tree, onto });
    // What still conflicts with a tip that was merged comes from setup's changes, and the agent's version wins.
    if (merge.conflicts.length > 0 && tip !== previous?.mergedCommit) {
      const names = listPaths(merge.conflicts.map(displayPath));
      throw new GitError(
        "conflict",
        `Commits that people pushed to ${branch} conflict with the agent's changes in ${names}.`,
      );
    }
    const ground =
      withBase && base ? { parents: [tip, base], tree: withBase } : { parents: [tip], tree: onto };
    const commit = withBase || merge.tree !== onto ? await this.commit(merge.tree, ground, []) : null;
    if (commit) return { push: commit, ground };
    return isStale ? { prove: tip } : { landed: null };
  }

  private resultOf(checkpointTree: string): Promise<string> {
    return this.task.resultOf(this.request.baseline.tree, checkpointTree);
  }

  /** Every commit that is pushed is made here, from what has just been checked. Null when nothing is left of it. */
  private async commit(wanted: string, ground: Ground, merged: BranchChange[]): Promise<string | null> {
    const { task, hidden, lfs } = this.target;
    const { objects } = task;
    const { message, checkpoint, secrets } = this.request;
    const { parents, tree: parentTree } = ground;
    // Passing through an index is the last check for unsafe paths.
    await writeTree(objects, wanted, new Map());
    // The agent cannot take back a change to a file that is now hidden from it.
    const { tree, undone } = await hidden.undoChanges(parentTree, wanted);
    this.leftOut = undone.map(displayPath);
    if (tree === parentTree && parents.length < 2) return null;
    const text = message.replaceAll("\0", "").trim() || "Deliver the task's changes";
    const policy = await hidden.policy();
    await screenCommit({
      task,
      lfs,
      policy,
      secrets,
      merged,
      parentTree,
      tree,
      message: text,
    });
    const marked = await filesWithMarkers(objects, parentTree, tree);
    if (marked.length > 0) {
      throw new GitError("markers", `Conflict markers are left in ${listPaths(marked.map(displayPath))}.`);
    }
    // Git reads only a message's last paragraph as trailers.
    const gap = ENDS_IN_OUR_TRAILER.test(text) ? "\n" : "\n\n";
    const date = `@${this.startedSeconds} +0000`;
    return objects.gitLine(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], {
      input: `${text}${gap}Nightjar-Checkpoint: ${checkpoint.tree}\nNightjar-Delivery: ${this.branch.key}\n`,
      config: AUTHOR_CONFIG,
      env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
    });
  }

  private async publishLfs(commit: string, ground: Ground): Promise<void> {
    const { hidden, lfs, branch } = this.target;
    const change = { from: ground.tree, to: commit };
    await lfs.publish(change, hiddenBy(await hidden.policy()), { branch, signal: this.request.signal });
  }

  private async push(commit: string): Promise<GitError | null> {
    try {
      await this.target.transport.run({
        name: "push",
        flags: ["--porcelain"],
        refs: [`${commit}:refs/heads/${this.target.branch}`],
        store: this.task.objects,
        options: { timeoutMs: GIT_LIMITS.transferMs, signal: this.request.signal },
      });
      return null;
    } catch (error) {
      if (error instanceof GitError) return error;
      throw error;
    }
  }
}
