import { hash } from "node:crypto";
import type { FileChange } from "@nightjar/protocol";
import { BaseBranch } from "./base-branch.ts";
import type { BranchRequest, Footing, Incoming, NewFooting, PlacedTree } from "./contract.ts";
import { readable } from "./git.ts";
import type { HiddenFiles } from "./hidden-files.ts";
import type { LfsFiles } from "./lfs-files.ts";
import { carryChanges, carryEitherWay } from "./merge.ts";
import { fetchTip, listBranches } from "./remote-branches.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import type { Transport } from "./transport.ts";
import { filesBetween } from "./trees.ts";
import { branchDeleted, OUR_COMMITS, refuseUnsafeUpdate } from "./update-refusals.ts";

export interface BranchTarget {
  task: TaskStore;
  transport: Transport;
  branch: string;
  baseBranch: string;
  hidden: HiddenFiles;
  lfs: LfsFiles;
}

/** A commit on the remote branch that a delivery made, as its trailers tell. */
interface Pushed {
  commit: string;
  startedSeconds: number;
  /** That of the checkpoint which it delivered. Null when this task has no such tree. */
  tree: string | null;
}

const LISTED_COMMITS = 20;

/** Reads the task's branch on the remote, against what the log knows of it. */
export class TaskBranch {
  /** Marks the pushes that follow the last logged one. */
  readonly key: string;
  private readonly target: BranchTarget;
  private readonly request: BranchRequest;
  private readonly base: BaseBranch;
  private readonly footing: Footing;
  private readonly logged: PlacedTree;

  constructor(target: BranchTarget, request: BranchRequest) {
    this.target = target;
    this.request = request;
    this.base = new BaseBranch(target, request.signal);
    const { baseline, previous } = request;
    this.footing = { baseCommit: target.task.start.head, baselineTree: baseline.tree };
    this.logged = { tree: previous?.tree ?? baseline.tree, footing: previous?.footing ?? this.footing };
    this.key = hash("sha256", `${target.branch} ${request.previous?.commit ?? ""}`).slice(0, 16);
  }

  async readTip(): Promise<string | null> {
    const { task, transport, branch } = this.target;
    return (await listBranches(transport, task.objects, this.request.signal)).tips.get(branch) ?? null;
  }

  /** Fetches the tip, and finds the newest push that the log has not heard of. */
  async findUnlogged(tip: string): Promise<Pushed | null> {
    const { task, transport, branch } = this.target;
    const { objects, start } = task;
    await fetchTip(transport, objects, { branch, tip, known: rootsOf(start) }, this.request.signal);
    const flags = ["-z", "--topo-order", "--format=%H %at%n%B", OUR_COMMITS];
    const records = await objects.gitLine([
      "log",
      ...flags,
      tip,
      "--not",
      ...(start.head ? [start.head] : []),
      "--",
    ]);
    for (const record of records.split("\0")) {
      // A squash joins messages, the newest last.
      const trailers = record.matchAll(/^Nightjar-Checkpoint: ([\da-f]{40})\nNightjar-Delivery: (\w+)$/gm);
      const tree = [...trailers].findLast(([, , key]) => key === this.key)?.[1];
      if (tree === undefined) continue;
      const [commit = "", seconds] = record.split(/\s/, 2);
      const isKnown = await objects.isComplete([tree], [start.tree]);
      return { commit, startedSeconds: Number(seconds), tree: isKnown ? tree : null };
    }
    return null;
  }

  /** Of a merge commit, only those that the agent has had a hand in. */
  async filesOf(commit: string): Promise<FileChange[]> {
    const { objects, start } = this.target.task;
    const parents = await objects.gitLine(["log", "-1", "--format=%P", commit, "--"]);
    const [parent = "", base] = parents.split(" ");
    const merge =
      base && (await this.base.mergeInto(parent, { from: this.logged.footing.baseCommit, to: base }));
    return filesBetween(objects, merge ? merge.tree : parent || start.tree, commit);
  }

  /** What the branch holds of the task's. A push that the log has not heard of was made on the present footing. */
  delivered(unlogged: Pushed | null): PlacedTree {
    return unlogged?.tree ? { tree: unlogged.tree, footing: this.footing } : this.logged;
  }

  /** See `BaseBranch.movedUnder`. A tip that the task has made or merged is not looked at again. */
  async movedBase(tip: string, unlogged: Pushed | null): Promise<string | null> {
    const { previous } = this.request;
    if ([previous?.commit, previous?.mergedCommit, unlogged?.commit].includes(tip)) return null;
    return this.base.movedUnder(tip, this.delivered(unlogged).footing.baseCommit);
  }

  /** The tip with the changes of the task's base, if it lacks them. Rejects when only a person can merge the two. */
  async withBase(tip: string, { footing }: PlacedTree, base: string | null): Promise<string | null> {
    if (footing.baseCommit === base || (await this.target.task.holds(tip, base))) return null;
    const merge = await this.base.mergeInto(tip, { from: footing.baseCommit, to: base });
    await this.base.refuseDenied(merge);
    return merge.tree;
  }

  async nextFooting(): Promise<NewFooting | null> {
    const tip = await this.readTip();
    if (tip === null) throw branchDeleted(this.target);
    const base = await this.base.newTip();
    if (base === null) return null;
    // Before the workspace takes in a merge that could never be delivered.
    const delivered = this.delivered(await this.findUnlogged(tip));
    await refuseUnsafeUpdate(this.target, { tip, from: delivered.footing.baseCommit, to: base });
    await this.withBase(tip, delivered, base);
    return this.base.footingAt(base, this.footing.baselineTree);
  }

  /** People's changes are all by which the tip differs from what was delivered, so rewritten history is no matter. */
  async incoming(): Promise<Incoming | null> {
    const { task, hidden } = this.target;
    const commit = await this.readTip();
    if (commit === null) return null;
    const pushed = await this.findUnlogged(commit);
    const unlogged = pushed?.tree
      ? { commit: pushed.commit, tree: pushed.tree, files: await this.filesOf(pushed.commit) }
      : null;
    const delivered = this.delivered(pushed);
    const from = delivered.tree;
    const carried = await carryChanges(task.objects, {
      from: await task.resultOn(delivered),
      to: await task.treeOf(commit),
      onto: from,
    });
    const base = await this.movedBase(commit, pushed);
    const footing = base === null ? null : await this.base.footingAt(base, this.footing.baselineTree);
    const { baselineTree } = delivered.footing;
    const byBase = { from: baselineTree, to: footing?.baselineTree ?? baselineTree, onto: from };
    // Their changes to hidden files stay on the branch alone, so that no stored pack or patch holds them.
    const { tree: to } = await hidden.undoChanges(
      (await carryChanges(task.objects, byBase)).tree,
      carried.tree,
    );
    const subjects = await this.subjectsOfPeople(commit, base);
    const incoming = { commit, from, to, unlogged, footing, subjects };
    const isUpdateUndelivered = delivered.footing.baseCommit !== this.footing.baseCommit;
    return footing && isUpdateUndelivered
      ? { ...incoming, ...(await this.besideUpdate(delivered, footing)) }
      : incoming;
  }

  /**
   * The workspace and the branch have each taken in some of the base. People's change starts from what both hold:
   * measured from the delivery, it would miss whatever the base did and then undid.
   */
  private async besideUpdate(delivered: PlacedTree, theirs: NewFooting): Promise<Partial<Incoming>> {
    const { task } = this.target;
    const ours = this.footing;
    const isBehind =
      theirs.baseCommit !== ours.baseCommit && (await task.holds(ours.baseCommit, theirs.baseCommit));
    const onto = (isBehind ? theirs : ours).baselineTree;
    // With markers, so that neither side's resolution of a conflict passes for no change.
    const moved = { from: delivered.footing.baselineTree, to: delivered.tree, onto };
    const { tree: from } = await carryEitherWay(task.objects, moved, "mark");
    const unstored = {
      trees: [from, theirs.baselineTree],
      madeFrom: [delivered.tree, ours.baselineTree, await task.treeOf(theirs.baseCommit)],
    };
    return { from, unstored, ...(isBehind && { footing: null, branchFooting: theirs }) };
  }

  private async subjectsOfPeople(tip: string, newBase: string | null): Promise<string[]> {
    const { objects, start } = this.target.task;
    const seen = [start.head, newBase, this.request.seenCommit].filter((id) => typeof id === "string");
    const flags = [`-${LISTED_COMMITS}`, "--format=%h %an: %<(200,trunc)%s", OUR_COMMITS, "--invert-grep"];
    const lines = await objects.gitLine(["log", ...flags, "--ignore-missing", tip, "--not", ...seen, "--"]);
    return lines.split("\n").map(readable).filter(Boolean);
  }
}
