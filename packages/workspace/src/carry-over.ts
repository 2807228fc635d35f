import { posix } from "node:path";
import type { Hides, View } from "./hidden-files.ts";
import { withStats } from "./index-stats.ts";
import { EMPTY_TREE } from "./object-store.ts";
import type { Scan } from "./scan.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import { type Change, SUBMODULE_MODE } from "./trees.ts";
import type { WorkspaceGit } from "./workspace-git.ts";

export interface CarryOver {
  /** From the old base to the new, less hidden files. */
  changes: Change[];
  /** Where setup has left HEAD, if it has moved it. */
  position: Scan["position"];
}

/** These decide what is in files that have not changed themselves. */
function reachesFurther({ path, before, after }: Change): boolean {
  return posix.basename(path) === ".gitattributes" || [before?.mode, after?.mode].includes(SUBMODULE_MODE);
}

/**
 * Gives a workspace that was set up at `commit` the objects of the task's base, and touches none of its files.
 * Null when setup's work would not hold for that base.
 */
export async function planCarryOver(
  { task, workspace, view, hides }: { task: TaskStore; workspace: WorkspaceGit; view: View; hides: Hides },
  commit: string | null,
): Promise<CarryOver | null> {
  const { objects, start } = task;
  const found = await workspace.inspect(commit, [...view.withheld]);
  // A file that was readable then can have moved to a hidden path since.
  if (found.forbidden.length > 0) return null;
  const isMoved = found.position !== null && found.position.head !== commit;
  if (isMoved && commit !== start.head) return null;
  if (found.stats.length > 0) await workspace.replaceIndex(withStats(found.index, found.stats));
  if (commit === start.head) return { changes: [], position: isMoved ? found.position : null };

  // The mirror may have lost the commit, and still have some before it.
  const known = [...(await objects.sizesOf(found.ancestors)).keys()];
  const newestTree = known.slice(0, 1).map((id) => `${id}^{tree}`);
  await workspace.receive(task.streamPack(rootsOf(start), [...known, ...newestTree], view), view);
  const compared = await workspace.compare(commit ?? EMPTY_TREE, start.tree);
  const changes = compared.changes.filter(({ path }) => !hides(path));
  const bySetup = new Set(found.changed);
  const clashes = changes.some((change) => bySetup.has(change.path) || reachesFurther(change));
  if (clashes || compared.inTheWay.some((path) => !hides(path))) return null;
  // Content that only a hidden file had then.
  return compared.missing.every((id) => view.withheld.has(id)) ? { changes, position: null } : null;
}
