import { GitError, type NewFooting } from "./contract.ts";
import { ruleAgainstChange } from "./hidden-files.ts";
import { carryChanges, carryEitherWay, type Merge } from "./merge.ts";
import { fetchTip, listBranches } from "./remote-branches.ts";
import type { BranchTarget } from "./task-branch.ts";
import { displayPath, listPaths } from "./trees.ts";

/** Reads the base branch on the remote, against the commit of it that the task stands on. */
export class BaseBranch {
  private readonly target: BranchTarget;
  private readonly signal: AbortSignal;

  constructor(target: BranchTarget, signal: AbortSignal) {
    this.target = target;
    this.signal = signal;
  }

  /** The base branch's tip, unless the task stands on it. */
  async newTip(): Promise<string | null> {
    const { task, baseBranch } = this.target;
    const tip = await this.fetchTip();
    if (tip === null && task.start.head !== null) {
      const message = `The repo no longer has the branch "${baseBranch}", so there is nothing to update from.`;
      throw new GitError("noSuchBranch", message);
    }
    return tip === task.start.head ? null : tip;
  }

  /**
   * The commit of the base branch that people have put the task's branch on, by a merge, a rebase or a reset. Null
   * when that is still `known`.
   */
  async movedUnder(tip: string, known: string | null): Promise<string | null> {
    const { task } = this.target;
    const baseTip = await this.fetchTip();
    const found = baseTip && (await task.objects.tryGit(["merge-base", tip, baseTip]));
    const held = found ? found.stdout.toString().trim() : "";
    if (held === "" || held === known) return null;
    const onlyBaseMoved = (await task.holds(known, held)) && (await task.holds(tip, known));
    return onlyBaseMoved ? null : held;
  }

  /** Where the base has changed what setup had changed too, the base's version stands. */
  async footingAt(baseCommit: string, baselineTree: string): Promise<NewFooting> {
    const { task } = this.target;
    const carried = { from: task.start.tree, to: await task.treeOf(baseCommit), onto: baselineTree };
    return { baseCommit, baselineTree: (await carryChanges(task.objects, carried)).tree };
  }

  /** The task's branch with the base's changes and none of the agent's. In a conflict the base's version stands. */
  async mergeInto(tip: string, { from, to }: { from: string | null; to: string | null }): Promise<Merge> {
    const { task } = this.target;
    return carryEitherWay(task.objects, {
      from: await task.treeOf(from),
      to: await task.treeOf(to),
      onto: await task.treeOf(tip),
    });
  }

  /** The agent could not resolve these, and to pick a side would drop somebody's change unseen. */
  async refuseDenied({ conflicts }: Merge): Promise<void> {
    const { hidden, baseBranch } = this.target;
    const policy = await hidden.policy();
    const denied = conflicts.filter((path) => ruleAgainstChange(policy, path));
    if (denied.length === 0) return;
    throw new GitError(
      "rejected",
      `The branch conflicts with ${baseBranch} in ${listPaths(denied.map(displayPath))}, which a rule keeps from the agent. Merge ${baseBranch} into the branch yourself, then retry.`,
    );
  }

  /** Into the mirror, where a task's base is looked for. */
  private async fetchTip(): Promise<string | null> {
    const { task, transport, baseBranch } = this.target;
    const tip = (await listBranches(transport, task.mirror, this.signal)).tips.get(baseBranch);
    if (tip === undefined) return null;
    await fetchTip(transport, task.mirror, { branch: baseBranch, tip, known: ["--all"] }, this.signal);
    return tip;
  }
}
