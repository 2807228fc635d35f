import type { LeftOut } from "@nightjar/protocol";
import { GitError } from "./contract.ts";
import { gitObject } from "./git-objects.ts";
import type { Concealment, Hides } from "./hidden-files.ts";
import type { ObjectStore } from "./object-store.ts";
import type { Scan } from "./scan.ts";
import { leaveOut } from "./selection.ts";
import { changesBetween, displayPath, foldersOf, listPaths, type RawPath } from "./trees.ts";
import type { WorkspaceGit } from "./workspace-git.ts";

const DENIED = "A Read rule denies this path, so what is written there is neither kept nor delivered.";
const IN_THE_WAY = "It would take the place of a file that a Read rule hides.";

/** Hidden files show in a scan as deleted. Nothing that happens at their paths enters a checkpoint. */
export function withoutHidden(scan: Scan, hides: Hides): { scan: Scan; leftOut: LeftOut[] } {
  const { hidden = [], changes = [] } = Object.groupBy(scan.changes, ({ path }) =>
    hides(path) ? "hidden" : "changes",
  );
  const asFolders = new Set(hidden.map(({ path }) => `${path}/`));
  const parents = new Set(hidden.flatMap(({ path }) => foldersOf(path)));
  const leftOut = hidden.filter(({ after }) => after).map(({ path }) => leaveOut(path, DENIED));
  const isKept = ({ path }: { path: RawPath }): boolean => {
    const clashes = parents.has(`${path}/`) || foldersOf(path).some((folder) => asFolders.has(folder));
    const reason = hides(path) ? DENIED : clashes && IN_THE_WAY;
    if (reason) leftOut.push(leaveOut(path, reason));
    return !reason;
  };
  const fresh = { untracked: scan.untracked.filter(isKept), forced: scan.forced.filter(isKept) };
  return {
    scan: { ...scan, ...fresh, changes, ignored: scan.ignored.filter((path) => !hides(path)) },
    leftOut,
  };
}

/**
 * The sandbox knows the ids of hidden blobs, and can name one at a readable path for the worker to fill in. So it has
 * to show that it holds the content.
 */
export async function checkHiddenUntouched(
  { objects, workspace }: { objects: ObjectStore; workspace: WorkspaceGit },
  { hides, withheld }: Concealment,
  { from, to }: { from: string; to: string },
): Promise<void> {
  const unproved = new Set(withheld);
  const isHeld = async (id: string): Promise<boolean> =>
    gitObject("blob", await workspace.readBlob(id)).id === id;
  for (const { path, after } of await changesBetween(objects, from, to)) {
    if (hides(path) || (after && unproved.delete(after.id) && !(await isHeld(after.id)))) {
      const name = listPaths([displayPath(path)]);
      throw new GitError(
        "checkpoint",
        `The sandbox sent a checkpoint that touches a hidden file, at ${name}.`,
      );
    }
  }
}
