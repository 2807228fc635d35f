import type { LeftOut } from "@nightjar/protocol";
import type { Hides } from "./hidden-files.ts";
import type { Scan } from "./scan.ts";
import { leaveOut } from "./selection.ts";
import type { RawPath } from "./trees.ts";

const INSIDE = "It is in a submodule, whose files belong to another repo.";
const UNPUBLISHED =
  "The submodule is at a commit that its remote does not have, so its pointer stays as it was.";

/** Takes out of a scan every pointer that the agent has not moved to a commit that others can fetch. */
export function withSoundPointers(
  scan: Scan,
  hides: Hides,
): { scan: Scan; fresh: RawPath[]; leftOut: LeftOut[] } {
  const { filled, unpublished, behind, edited, added } = scan.submodules;
  const held = new Set([...filled, ...unpublished, ...behind]);
  const fresh = scan.submodules.fresh.filter((path) => !held.has(path) && !hides(path));
  const isReplaced = (path: RawPath): boolean => fresh.some((folder) => `${path}/`.startsWith(`${folder}/`));
  const changes = scan.changes.filter(({ path }) => !held.has(path) && !isReplaced(path));
  const files = [...edited, ...added].filter((path) => !hides(path));
  return {
    scan: { ...scan, changes },
    fresh,
    leftOut: [
      ...unpublished.map((path) => leaveOut(path, UNPUBLISHED)),
      ...[...new Set([...filled.map((path) => `${path}/`), ...files])].map((path) => leaveOut(path, INSIDE)),
    ],
  };
}
