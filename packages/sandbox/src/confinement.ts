import { posix } from "node:path";
import { HOME_DIR, STATE_DIR } from "@nightjar/protocol";
import type { Confinement } from "./contract.ts";

/** Counted with the folders that lead to them, since each is a mount. */
export const MAX_CONFINED_PATHS = 1000;
/** The kernel's file systems, and Nightjar's own files. */
const OFF_LIMITS = ["/proc", "/sys", "/dev", "/opt/nightjar", "/run/nightjar", STATE_DIR];
/** A mount on either would leave out, or cover, the mounts below it. */
const HOLDING_MOUNTS = [posix.dirname(HOME_DIR), "/tmp"];

export function isWithin(path: string, folder: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

/** Nearest first, without the root. */
export function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "/" || parent === "." ? [] : [parent, ...parentsOf(parent)];
}

export function canConfine(path: string): boolean {
  const isPlain = posix.resolve("/", path) === path && !path.includes("\0");
  const touches = (folder: string): boolean => isWithin(path, folder) || isWithin(folder, path);
  return isPlain && !OFF_LIMITS.some(touches) && !HOLDING_MOUNTS.includes(path);
}

/** How many of the paths, from the first, one sandbox can confine. */
export function countThatFit(paths: string[]): number {
  const mounts = new Set<string>();
  const firstTooMany = paths.findIndex((path) => {
    for (const each of [path, ...parentsOf(path)]) mounts.add(each);
    return mounts.size > MAX_CONFINED_PATHS;
  });
  return firstTooMany === -1 ? paths.length : firstTooMany;
}

/** Its paths came out of a sandbox. Returns it without those that another covers, or null when it is empty. */
export function checkConfinement(confinement: Confinement | undefined): Confinement | null {
  const { readOnly = [], masked = [] } = confinement ?? {};
  const paths = [...readOnly, ...masked];
  if (paths.length === 0) return null;
  const refused = paths.find((path) => !canConfine(path));
  if (refused !== undefined) throw cannotConfine(refused, "it is not a plain path to a sandbox's own files");
  if (countThatFit(paths) < paths.length) {
    throw new Error(`At most ${MAX_CONFINED_PATHS} paths can be confined, their parent folders included.`);
  }
  return { readOnly: outermost(readOnly, masked), masked: outermost(masked, []) };
}

export function cannotConfine(path: string, reason: string): Error {
  return new Error(`Cannot confine ${JSON.stringify(path)}: ${reason}.`);
}

/**
 * The folders below `root` that lead to a confined path, deepest first. Renaming one would carry the path off
 * to where no rule names it. Linux refuses that for a folder with a mount on it, even a mount that is covered,
 * and a covered one does not stand in the way of moving files in and out.
 */
export function foldersToPin({ readOnly, masked }: Confinement, root: string): string[] {
  const parents = new Set([...readOnly, ...masked].flatMap(parentsOf));
  return [...parents].filter((path) => path.startsWith(`${root}/`)).sort((a, b) => b.length - a.length);
}

function outermost(paths: string[], covered: string[]): string[] {
  const covering = new Set([...paths, ...covered]);
  const isCovered = (path: string): boolean =>
    covered.includes(path) || parentsOf(path).some((parent) => covering.has(parent));
  return [...new Set(paths)].filter((path) => !isCovered(path));
}
