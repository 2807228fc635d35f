import type { Checkpoint } from "@nightjar/protocol";
import type { BranchChange, WorktreeMerge } from "./contract.ts";
import { ruleAgainstChange } from "./hidden-files.ts";
import { carryEitherWay, writeTree } from "./merge.ts";
import type { BranchTarget } from "./task-branch.ts";
import { changesBetween, displayPath } from "./trees.ts";

/** Brings a subagent's changes into its parent's checkpoint. No mount guards a worktree, so denies are held here. */
export async function mergeWorktree(
  { task, hidden }: BranchTarget,
  previous: Checkpoint,
  { from, to }: BranchChange,
): Promise<WorktreeMerge> {
  const { objects } = task;
  const policy = await hidden.policy();
  const denied = (await changesBetween(objects, from, to)).filter(({ path }) =>
    ruleAgainstChange(policy, path),
  );
  const undone = new Map(denied.map(({ path, before }) => [path, before]));
  const onto = undone.size > 0 ? await writeTree(objects, to, undone) : to;
  const { tree, conflicts, marked } = await carryEitherWay(
    objects,
    { from, to: previous.tree, onto },
    "mark",
  );
  const checkpoint = {
    tree,
    head: previous.head,
    headBranch: previous.headBranch,
    leftOut: previous.leftOut,
  };
  const pack = tree === previous.tree || tree === to ? null : await task.pack([tree], [previous.tree, to]);
  await task.receive(pack, checkpoint, previous);
  return {
    checkpoint,
    pack,
    ...(await task.describe(previous.tree, tree)),
    marked: marked.map(displayPath),
    replaced: conflicts.filter((path) => !marked.includes(path)).map(displayPath),
    withheld: [...undone.keys()].map(displayPath),
  };
}
