import { GitError } from "./contract.ts";
import { AUTHOR } from "./git.ts";
import { carryEitherWay } from "./merge.ts";
import type { BranchTarget } from "./task-branch.ts";
import type { TaskStore } from "./task-store.ts";
import { displayPath, foldersOf, fromRecords, listPaths, type RawPath, renamesBetween } from "./trees.ts";

export const OUR_COMMITS = "--grep=^Nightjar-Delivery: ";

/** The branch's `tip` stands on the base's commit `from`, and is to take in `to`. */
interface Update {
  tip: string;
  from: string | null;
  to: string;
}

export function branchDeleted({ branch }: BranchTarget): GitError {
  return new GitError(
    "rejected",
    `The branch ${branch} has been deleted, so there is nothing to update. Restore it and retry, or send a message: a turn that changes something pushes it again.`,
  );
}

/** Rejects an update that would lose somebody's change, or bring back one that the base has taken out. */
export async function refuseUnsafeUpdate(target: BranchTarget, update: Update): Promise<void> {
  const { task, baseBranch } = target;
  if (update.from !== update.to && (await task.holds(update.from, update.to))) {
    throw new GitError(
      "rejected",
      `${baseBranch} was rewound to ${update.to.slice(0, 7)}, and the branch still carries the commits that it dropped. Rebase the branch onto ${baseBranch} without them, then retry.`,
    );
  }
  if (await hasMergedOurs(task, update)) {
    throw new GitError(
      "rejected",
      `${baseBranch} has already merged work of this task, and an update could bring back what it has removed since. Start a new task, or merge ${baseBranch} into the branch yourself and retry.`,
    );
  }
  const lost = await peoplesUnmarkable(task, update);
  if (lost.length === 0) return;
  throw new GitError(
    "rejected",
    `People's commits on the branch conflict with ${baseBranch} in ${listPaths(lost.map(displayPath))}, where markers cannot show both versions. Merge ${baseBranch} into the branch yourself, then retry.`,
  );
}

/** Goes by trailers, since a rebase gives the task's commits new ids. Other tasks' commits are behind `from`. */
async function hasMergedOurs({ objects }: TaskStore, { tip, from, to }: Update): Promise<boolean> {
  const shared = (await objects.tryGit(["merge-base", "--all", tip, to])).stdout.toString().match(/\w+/g);
  if (!shared) return false;
  const range = [...shared, ...(from ? [`^${from}`] : [])];
  return (await objects.gitLine(["rev-list", "-1", OUR_COMMITS, ...range, "--"])) !== "";
}

/** In these the base's version would stand, and the agent's git has no other to put back. */
async function peoplesUnmarkable(task: TaskStore, update: Update): Promise<RawPath[]> {
  if (await task.holds(update.tip, update.to)) return [];
  const trees = {
    from: await task.treeOf(update.from),
    to: await task.treeOf(update.tip),
    onto: await task.treeOf(update.to),
  };
  const { conflicts, marked } = await carryEitherWay(task.objects, trees, "mark");
  const unmarked = new Set(conflicts).difference(new Set(marked));
  if (unmarked.size === 0) return [];
  const renames = await renamesBetween(task.objects, trees.from, trees.onto);
  const theirs = (await changedByPeople(task, update)).flatMap((path) => [
    path,
    renames.get(path) ?? path,
    ...foldersOf(path).map((folder) => folder.slice(0, -1)),
  ]);
  return [...unmarked.intersection(new Set(theirs))];
}

/** Goes by committer, since a commit of ours that people have amended keeps its trailers. */
async function changedByPeople({ objects }: TaskStore, { tip, from, to }: Update): Promise<RawPath[]> {
  const range = [tip, `^${to}`, ...(from ? [`^${from}`] : [])];
  const rows = (await objects.gitLine(["log", "--format=%H %ce", ...range, "--"])).split("\n");
  const input = rows
    .filter((row) => row !== "" && !row.endsWith(` ${AUTHOR.email}`))
    .map((row) => `${row.split(" ")[0]}\n`)
    .join("");
  const flags = ["--stdin", "-r", "-z", "-c", "--root", "--name-only", "--no-commit-id"];
  return fromRecords(await objects.git(["diff-tree", ...flags], { input }));
}
