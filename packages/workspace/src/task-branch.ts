import { hash } from "node:crypto";
import type { FileChange } from "@nightjar/protocol";
import { type BranchRequest, GitError, type Incoming } from "./contract.ts";
import { readable } from "./git.ts";
import type { HiddenFiles } from "./hidden-files.ts";
import type { LfsFiles } from "./lfs-files.ts";
import { carryChanges } from "./merge.ts";
import { fetchObjects, listBranches } from "./remote-branches.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import type { Transport } from "./transport.ts";
import { filesBetween } from "./trees.ts";

export interface BranchTarget {
  task: TaskStore;
  transport: Transport;
  branch: string;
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
const OUR_COMMITS = "--grep=^Nightjar-Delivery: ";

/** Reads the task's branch on the remote, against what the log knows of it. */
export class TaskBranch {
  /** Marks the pushes that follow the last logged one. */
  readonly key: string;
  private readonly target: BranchTarget;
  private readonly request: BranchRequest;

  constructor(target: BranchTarget, request: BranchRequest) {
    this.target = target;
    this.request = request;
    this.key = hash("sha256", `${target.branch} ${request.previous?.commit ?? ""}`).slice(0, 16);
  }

  async readTip(): Promise<string | null> {
    const { task, transport, branch } = this.target;
    return (await listBranches(transport, task.objects, this.request.signal)).tips.get(branch) ?? null;
  }

  /** Fetches the tip, and finds the newest push that the log has not heard of. */
  async findUnlogged(tip: string): Promise<Pushed | null> {
    const { objects, start } = this.target.task;
    await this.fetch(tip);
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

  async filesOf(commit: string): Promise<FileChange[]> {
    const { objects, start } = this.target.task;
    const parent = await objects.gitLine(["log", "-1", "--format=%P", commit, "--"]);
    return filesBetween(objects, parent || start.tree, commit);
  }

  /** People's changes are all by which the tip differs from what was delivered, so rewritten history is no matter. */
  async incoming(): Promise<Incoming | null> {
    const { task, hidden } = this.target;
    const { baseline, previous } = this.request;
    const commit = await this.readTip();
    if (commit === null) return null;
    const pushed = await this.findUnlogged(commit);
    const unlogged = pushed?.tree
      ? { commit: pushed.commit, tree: pushed.tree, files: await this.filesOf(pushed.commit) }
      : null;
    const from = unlogged?.tree ?? previous?.tree ?? baseline.tree;
    const carried = await carryChanges(task.objects, {
      from: await task.resultOf(baseline.tree, from),
      to: await task.objects.gitLine(["rev-parse", "--verify", `${commit}^{tree}`]),
      onto: from,
    });
    // Their changes to hidden files stay on the branch alone, so that no stored pack or patch holds them.
    const { tree: to } = await hidden.undoChanges(from, carried.tree);
    return { commit, from, to, unlogged, subjects: await this.subjectsOfPeople(commit) };
  }

  private async subjectsOfPeople(tip: string): Promise<string[]> {
    const { objects, start } = this.target.task;
    const seen = [start.head, this.request.seenCommit].filter((id) => typeof id === "string");
    const flags = [`-${LISTED_COMMITS}`, "--format=%h %an: %<(200,trunc)%s", OUR_COMMITS, "--invert-grep"];
    const lines = await objects.gitLine(["log", ...flags, "--ignore-missing", tip, "--not", ...seen, "--"]);
    return lines.split("\n").map(readable).filter(Boolean);
  }

  private async fetch(tip: string): Promise<void> {
    const { task, transport, branch } = this.target;
    const isHere = (): Promise<boolean> => task.objects.isComplete([tip], rootsOf(task.start));
    if (await isHere()) return;
    await fetchObjects(transport, task.objects, [`refs/heads/${branch}`], this.request.signal);
    if (!(await isHere()))
      throw new GitError("busy", `The branch ${branch} was rewritten while it was read.`);
  }
}
