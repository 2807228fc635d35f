import { type Delivery, type DeliveryRequest, GitError } from "./contract.ts";
import { AUTHOR } from "./git.ts";
import { hiddenBy } from "./hidden-files.ts";
import { GIT_LIMITS } from "./limits.ts";
import { carryChanges, filesWithMarkers, writeTree } from "./merge.ts";
import { screenCommit } from "./screening.ts";
import { type BranchTarget, TaskBranch } from "./task-branch.ts";
import type { TaskStore } from "./task-store.ts";
import { displayPath, listPaths } from "./trees.ts";

/** The base plus the agent's changes, without setup's or other people's: now, and at the last logged delivery. */
interface Results {
  tree: string;
  previousTree: string;
}

interface Plan {
  commit: string | null;
  /** The commit is on the branch already. */
  landed: boolean;
}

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
    const { checkpoint, previous } = this.request;
    const { tree } = checkpoint;
    // A result is in no pack, so each worker works the previous one out again from its checkpoint.
    const results = {
      tree: await this.resultOf(tree),
      previousTree: previous ? await this.resultOf(previous.tree) : this.task.start.tree,
    };
    // A push that has landed unlogged is not made again, and has left these out all the same.
    const { undone } = await this.target.hidden.undoChanges(results.previousTree, results.tree);
    this.leftOut = undone.map(displayPath);
    const commit = await this.land(results);
    const files = commit === null ? [] : await this.branch.filesOf(commit);
    return { commit, tree, files, ...(this.leftOut.length > 0 && { leftOut: this.leftOut }) };
  }

  private async land(results: Results): Promise<string | null> {
    let tip = await this.branch.readTip();
    for (let attempt = 0; attempt < GIT_LIMITS.attempts; attempt++) {
      const plan = tip === null ? await this.planFirst(results) : await this.planOnto(tip, results);
      if (plan.commit === null || plan.landed) return plan.commit;
      const candidate = { commit: plan.commit, baseCommit: this.task.start.head, leftOut: this.leftOut };
      await this.request.vet?.(candidate);
      // Only now, since an upload cannot be taken back.
      await this.publishLfs(plan.commit, tip);
      await this.request.beforePush?.();
      const failure = await this.push(plan.commit);
      if (failure === null) return plan.commit;
      // Someone may have pushed first, or our push landed and its answer was lost.
      const newTip = await this.branch.readTip();
      if (newTip === tip) throw failure;
      tip = newTip;
    }
    throw new GitError("busy", `The branch ${this.target.branch} kept moving.`);
  }

  private async planFirst({ tree, previousTree }: Results): Promise<Plan> {
    const unchanged = tree === this.task.start.tree || tree === previousTree;
    return { commit: unchanged ? null : await this.commit(tree, null), landed: false };
  }

  private async planOnto(tip: string, { tree, previousTree }: Results): Promise<Plan> {
    const unlogged = await this.branch.findUnlogged(tip);
    const unloggedTree = unlogged?.tree ? await this.resultOf(unlogged.tree) : null;
    if (unlogged && unloggedTree === tree) return { commit: unlogged.commit, landed: true };
    // A worker that wakes from a freeze must not undo what its successor delivered.
    if (unlogged && unlogged.startedSeconds > this.startedSeconds) {
      throw new GitError("busy", "Another worker delivered this task meanwhile.");
    }
    if (!unlogged && tree === previousTree) return { commit: null, landed: false };

    const from = unloggedTree ?? previousTree;
    const onto = await this.task.objects.gitLine(["rev-parse", "--verify", `${tip}^{tree}`]);
    const merge = await carryChanges(this.task.objects, { from, to: tree, onto });
    // What still conflicts with a tip that was merged comes from setup's changes, and the agent's version wins.
    if (merge.conflicts.length > 0 && tip !== this.request.previous?.mergedCommit) {
      const names = listPaths(merge.conflicts.map(displayPath));
      throw new GitError(
        "conflict",
        `Commits that people pushed to ${this.target.branch} conflict with the agent's changes in ${names}.`,
      );
    }
    return {
      commit: merge.tree === onto ? null : await this.commit(merge.tree, { head: tip, tree: onto }),
      landed: false,
    };
  }

  private resultOf(checkpointTree: string): Promise<string> {
    return this.task.resultOf(this.request.baseline.tree, checkpointTree);
  }

  /** Every commit that is pushed is made here, from what has just been checked. Null when nothing is left of it. */
  private async commit(wanted: string, tip: TaskStore["start"] | null): Promise<string | null> {
    const { task, hidden, lfs } = this.target;
    const { objects } = task;
    const { message, checkpoint, secrets, merged } = this.request;
    const { head: parent, tree: parentTree } = tip ?? task.start;
    // Passing through an index is the last check for unsafe paths.
    await writeTree(objects, wanted, new Map());
    // The agent cannot take back a change to a file that is now hidden from it.
    const { tree, undone } = await hidden.undoChanges(parentTree, wanted);
    this.leftOut = undone.map(displayPath);
    if (tree === parentTree) return null;
    const text = message.replaceAll("\0", "").trim() || "Deliver the task's changes";
    const policy = await hidden.policy();
    await screenCommit({
      task,
      lfs,
      policy,
      secrets,
      merged: tip ? [] : merged,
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
    return objects.gitLine(["commit-tree", tree, ...(parent ? ["-p", parent] : [])], {
      input: `${text}${gap}Nightjar-Checkpoint: ${checkpoint.tree}\nNightjar-Delivery: ${this.branch.key}\n`,
      config: { "user.name": AUTHOR.name, "user.email": AUTHOR.email },
      env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
    });
  }

  private async publishLfs(commit: string, tip: string | null): Promise<void> {
    const { hidden, lfs, branch } = this.target;
    const change = { from: tip ?? this.task.start.tree, to: commit };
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
