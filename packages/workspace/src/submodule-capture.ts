import type { LeftOut } from "@nightjar/protocol";
import type { Hides } from "./hidden-files.ts";
import type { Scan } from "./scan.ts";
import { leaveOut } from "./selection.ts";
import { type FileVersion, foldersOf, type RawPath } from "./trees.ts";

const INSIDE = "It is in a submodule, whose files belong to another repo.";
const UNPUBLISHED =
  "The submodule is at a commit that its remote does not have, so its pointer stays as it was.";
const EMPTY = "The new submodule is not checked out, so its commit may be one that its remote does not have.";

/** Whether it is one of the paths, or lies below one. */
export function isWithin(path: RawPath, paths: Set<RawPath>): boolean {
  return foldersOf(`${path}/`).some((folder) => paths.has(folder.slice(0, -1)));
}

/**
 * Takes out of a scan every pointer that the agent has not moved to a commit that others can fetch. New submodules
 * are `fresh` when their checkout gives the pointer, and `pinned` when they keep that of their old path.
 */
export function withSoundPointers(
  scan: Scan,
  hides: Hides,
): { scan: Scan; fresh: RawPath[]; pinned: FileVersion[]; leftOut: LeftOut[] } {
  const { filled, unpublished, behind, edited, added, moved, empty } = scan.submodules;
  const held = new Set([...filled, ...unpublished, ...behind, ...empty]);
  const fresh = scan.submodules.fresh.filter((path) => !held.has(path) && !hides(path));
  const checkedOut = new Set(fresh);
  const pinned = moved.filter(({ path }) => !checkedOut.has(path) && !hides(path));
  const pinnedPaths = new Set(pinned.map(({ path }) => path));
  const dissolved = new Set(scan.submodules.dissolved.filter((path) => !hides(path)));
  const settled = checkedOut.union(pinnedPaths).union(dissolved);
  const changes = [
    ...scan.changes.filter(({ path }) => !held.has(path) && !isWithin(path, settled)),
    ...[...dissolved].map((path) => ({ path, before: null, after: null })),
  ];
  const files = [...edited, ...added].filter((path) => !hides(path));
  return {
    scan: { ...scan, changes },
    fresh,
    pinned,
    leftOut: [
      ...unpublished.map((path) => leaveOut(path, UNPUBLISHED)),
      ...empty.filter((path) => !pinnedPaths.has(path)).map((path) => leaveOut(path, EMPTY)),
      ...[...new Set([...filled.map((path) => `${path}/`), ...files])].map((path) => leaveOut(path, INSIDE)),
    ],
  };
}
