import type { LeftOut } from "@nightjar/protocol";
import { type CheckpointLimits, inMib } from "./limits.ts";
import type { FileOnDisk } from "./scan.ts";
import { displayPath, foldersOf, type RawPath } from "./trees.ts";

/** In `leftOut`, a path that ends in a slash stands for the new files under it. This one is the top folder. */
const TOP_FOLDER = "./";
/** A flood is blamed on the flooded subfolders that hold this much of it between them. */
const FLOOD_SHARE = 0.9;
/** Failing that, on its biggest subfolders, up to this many. More are likely one thing, such as `node_modules/`. */
const BLAMED_SUBFOLDERS = 20;
/** A subfolder that is kept is this many times smaller than those left out, so that like ones share a fate. */
const SIZE_GAP = 4;

export interface Flood {
  folder: RawPath;
  files: FileOnDisk[];
}

export interface Selection {
  taken: FileOnDisk[];
  leftOut: LeftOut[];
}

export function leaveOut(path: RawPath, reason: string): LeftOut {
  return { path: displayPath(path) || TOP_FOLDER, reason };
}

/** By the subfolder of `folder` that holds them. Its own files are under its own name. */
function groupWithin(folder: RawPath, files: FileOnDisk[]): Flood[] {
  const groups = Map.groupBy(
    files,
    ({ path }) => path.slice(0, path.indexOf("/", folder.length) + 1) || folder,
  );
  return [...groups].map(([name, members]) => ({ folder: name, files: members }));
}

/** The innermost folder that holds nearly all of the files. */
function coreOf(part: Flood): Flood {
  const inner = groupWithin(part.folder, part.files).find(
    ({ folder, files }) => folder !== part.folder && files.length >= part.files.length * FLOOD_SHARE,
  );
  return inner ? coreOf(inner) : part;
}

/** Biggest first, until few files are left. They must be a flood by themselves, or the next scan would take them. */
function blameBiggest(flood: Flood, most: number): Flood[] {
  const parts = groupWithin(flood.folder, flood.files)
    .filter(({ folder }) => folder !== flood.folder)
    .toSorted((a, b) => b.files.length - a.files.length);
  const blamed: Flood[] = [];
  let left = flood.files.length;
  for (const [index, part] of parts.slice(0, BLAMED_SUBFOLDERS).entries()) {
    blamed.push(...(part.files.length > most ? narrow(part, most) : [coreOf(part)]));
    left -= part.files.length;
    const isAtGap = (parts[index + 1]?.files.length ?? 0) * SIZE_GAP <= part.files.length;
    const isFlood = blamed.reduce((sum, { files }) => sum + files.length, 0) > most;
    if (isAtGap && isFlood && left <= most / SIZE_GAP) return blamed;
  }
  return [flood];
}

function narrow(flood: Flood, most: number): Flood[] {
  const heavy = groupWithin(flood.folder, flood.files).filter(({ files }) => files.length > most);
  if (heavy.flatMap(({ files }) => files).length < flood.files.length * FLOOD_SHARE)
    return blameBiggest(flood, most);
  return heavy.flatMap((part) => (part.folder === flood.folder ? part : narrow(part, most)));
}

/** Names each flood as narrowly as it can, so that `app/node_modules/` does not take `app/src/` with it. */
export function findFloods(untracked: FileOnDisk[], most: number): Flood[] {
  return groupWithin("", untracked)
    .filter(({ files }) => files.length > most)
    .flatMap((group) => {
      const floods = narrow(group, most);
      const members = new Set(floods.flatMap(({ files }) => files));
      const rest = group.files.filter((file) => !members.has(file));
      return [...floods, ...findFloods(rest, most)];
    });
}

/**
 * Takes the smallest files first. `held` has the size of each file that already differs from the base, so the
 * totals hold over the whole task. A file as large as one in `movedSizes` is taken to be that file, moved.
 * Those in `weightless` add no bytes to the task.
 */
export function selectBySize(
  candidates: FileOnDisk[],
  {
    held,
    movedSizes,
    weightless,
  }: { held: Map<RawPath, number>; movedSizes: Set<number>; weightless?: Set<RawPath> },
  limits: CheckpointLimits,
): Selection {
  const selection: Selection = { taken: [], leftOut: [] };
  let bytes = held.values().reduce((sum, size) => sum + size, 0);
  let count = held.size;
  for (const file of candidates.toSorted((a, b) => a.bytes - b.bytes)) {
    const moved = movedSizes.has(file.bytes);
    const growth = (weightless?.has(file.path) ? 0 : file.bytes) - (held.get(file.path) ?? 0);
    const isNew = !held.has(file.path);
    let reason: string | null = null;
    if (file.bytes > limits.fileBytes && !moved) reason = `It is larger than ${inMib(limits.fileBytes)}.`;
    else if (growth > 0 && bytes + growth > limits.changedBytes) {
      reason = `The task's changed files would pass ${inMib(limits.changedBytes)}.`;
    } else if (isNew && count >= limits.changedFiles) {
      reason = `The task would change more than ${limits.changedFiles} files.`;
    }
    if (reason) selection.leftOut.push(leaveOut(file.path, reason));
    else {
      selection.taken.push(file);
      bytes += growth;
      count += Number(isNew);
    }
  }
  return selection;
}

/** In a fixed order, and bounded. The last entry of a cut list covers whatever is not named. */
export function shortList(leftOut: LeftOut[], most: number): LeftOut[] {
  const sorted = leftOut.toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  if (sorted.length <= most) return sorted;
  return [
    ...sorted.slice(0, most - 1),
    { path: TOP_FOLDER, reason: "More files are left out than can be listed." },
  ];
}

export function isLeftOut(path: RawPath, leftOutPaths: Set<string>): boolean {
  return [TOP_FOLDER, ...foldersOf(path), path].some((name) => leftOutPaths.has(displayPath(name)));
}
