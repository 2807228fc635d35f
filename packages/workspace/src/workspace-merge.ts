import type { Checkpoint } from "@nightjar/protocol";
import type { BranchChange, WorkspaceMerge } from "./contract.ts";
import { hiddenBy } from "./hidden-files.ts";
import { withFrames } from "./lfs-format.ts";
import { carryEitherWay } from "./merge.ts";
import type { BranchTarget } from "./task-branch.ts";
import { displayPath, type RawPath } from "./trees.ts";

/** Merges on the worker, so that the outcome is in the log before any sandbox holds it. */
export async function mergeIntoCheckpoint(
  { task, hidden, lfs, branch }: BranchTarget,
  previous: Checkpoint,
  changes: BranchChange[],
  baselineTree?: string,
): Promise<WorkspaceMerge> {
  let { tree } = previous;
  const conflicts = new Set<RawPath>();
  const marked = new Set<RawPath>();
  for (const { from, to } of changes) {
    const merge = await carryEitherWay(task.objects, { from, to: tree, onto: to }, "mark");
    tree = merge.tree;
    for (const path of merge.conflicts) conflicts.add(path);
    for (const path of merge.marked) marked.add(path);
  }
  // On the old HEAD, the agent's git would show the base's changes as its own.
  const { head, headBranch } = baselineTree ? { head: task.start.head, headBranch: branch } : previous;
  const checkpoint = { tree, head, headBranch, leftOut: previous.leftOut };
  // The branch may be rewritten later, so nothing that was only fetched counts as stored.
  const starts = changes.flatMap(({ from, unstored }) => unstored?.madeFrom ?? from);
  const made = changes.flatMap(({ to, unstored }) => [to, ...(unstored?.trees ?? [])]);
  const stored = [previous.tree, task.start.tree, ...starts];
  const pack = await task.pack([tree, baselineTree ?? tree, ...made], stored);
  await task.receive(pack, checkpoint, previous);
  // A merge that is made again after a rewind can predate a deny.
  const readable = await hidden.undoChanges(previous.tree, tree);
  const { contents, warnings } = await lfs.collectMerged(changes, hiddenBy(await hidden.policy()));
  return {
    checkpoint,
    pack: withFrames(contents, pack),
    ...(warnings.length > 0 && { warnings }),
    ...(await task.describe(previous.tree, readable.tree)),
    marked: [...marked].map(displayPath),
    replaced: [...conflicts.difference(marked)].map(displayPath),
  };
}
