import { posix } from "node:path";
import type { Confinement } from "./contract.ts";

/** Each path is a mount, and so may be each of its parents. */
export const MAX_CONFINED_PATHS = 1000;
/** The kernel's file systems, and the guest's own files. */
const OFF_LIMITS = ["/proc", "/sys", "/dev", "/opt/nightjar", "/run/nightjar"];

export function isWithin(path: string, folder: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

/** Nearest first, without the root. */
export function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "/" || parent === "." ? [] : [parent, ...parentsOf(parent)];
}

export function canConfine(path: string): boolean {
  const isPlain = path.startsWith("/") && posix.resolve(path) === path && !path.includes("\0");
  return isPlain && !OFF_LIMITS.some((folder) => isWithin(path, folder) || isWithin(folder, path));
}

/** Its paths came out of a sandbox. Returns it without those that another covers, or null when it is empty. */
export function checkConfinement(confinement: Confinement | undefined): Confinement | null {
  const { readOnly = [], masked = [] } = confinement ?? {};
  const paths = [...readOnly, ...masked];
  if (paths.length === 0) return null;
  if (paths.length > MAX_CONFINED_PATHS)
    throw new Error(`At most ${MAX_CONFINED_PATHS} paths can be confined.`);
  const refused = paths.find((path) => !canConfine(path));
  if (refused !== undefined) throw cannotConfine(refused, "it is not a plain path to a sandbox's own files");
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
