import { lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { cannotConfine, foldersToPin, isWithin } from "../confinement.ts";
import type { Confinement } from "../contract.ts";
import type { Mount } from "./host-view.ts";

interface Mounts {
  writable: { source: string; target: string }[];
  readOnly: Mount[];
}

interface Found {
  /** Where it is on the machine. */
  source: string;
  isFolder: boolean;
}

/**
 * bubblewrap follows links on the machine, and makes what is missing. So each path is looked up here first,
 * which is safe only while nothing runs on the disk. `root` leads to the files as bubblewrap will see them.
 */
export function confiningOptions(
  confinement: Confinement,
  { writable, readOnly }: Mounts,
  root: string,
): { beforeHostView: string[]; afterHostView: string[] } {
  const mounts = [...writable, ...readOnly];
  const isOnDisk = (path: string): boolean => !readOnly.some(({ target }) => isWithin(path, target));
  const existsOnDisk = (path: string): boolean => isOnDisk(path) && find(path, mounts, root) !== null;
  const onDisk = {
    readOnly: confinement.readOnly.filter(existsOnDisk),
    masked: confinement.masked.filter(existsOnDisk),
  };
  const beforeHostView = writable.flatMap(({ source, target }) => {
    const pins = foldersToPin(onDisk, target).flatMap((folder) => ["--tmpfs", folder]);
    const frozen = onDisk.readOnly.filter((path) => isWithin(path, target));
    return [
      pins.length > 0 ? [...pins, "--bind", source, target] : [],
      ...frozen.map((path) => ["--ro-bind", source + path.slice(target.length), path]),
    ].flat();
  });
  const masks = new Map(confinement.masked.flatMap((path) => placesToMask(path, mounts, root)));
  const afterHostView = [...masks]
    // One name of a folder can hold another path that is masked.
    .sort(([a], [b]) => b.length - a.length)
    .flatMap(([place, isFolder]) =>
      isFolder ? ["--tmpfs", place, "--remount-ro", place] : ["--ro-bind", "/dev/null", place],
    );
  return { beforeHostView, afterHostView };
}

/** Under each name that it has, as /usr/bin/curl has in /bin. */
function placesToMask(path: string, mounts: Mount[], root: string): [place: string, isFolder: boolean][] {
  const found = find(path, mounts, root);
  // A folder that is there only to hold mounts.
  if (found === null) return mounts.some(({ target }) => isWithin(target, path)) ? [[path, true]] : [];
  return mounts.flatMap((mount): [string, boolean][] => {
    if (mount.source === null || !isWithin(found.source, mount.source)) return [];
    const place = mount.target + found.source.slice(mount.source.length);
    return mountOf(place, mounts) === mount ? [[place, found.isFolder]] : [];
  });
}

function mountOf(path: string, mounts: Mount[]): Mount | undefined {
  return mounts.findLast(({ target }) => isWithin(path, target));
}

/** Null for a path that is missing. Goes name by name, so that it never follows a link. */
function find(path: string, mounts: Mount[], root: string): Found | null {
  const mount = mountOf(path, mounts);
  if (!mount?.source) return null;
  let found = { source: mount.source, isFolder: !lstatSync(mount.source).isFile() };
  for (const name of relative(mount.target, path).split("/").filter(Boolean)) {
    const source = join(found.source, name);
    const stats = found.isFolder ? lstatSync(join(root, source), { throwIfNoEntry: false }) : undefined;
    if (stats === undefined) return null;
    if (stats.isSymbolicLink()) throw cannotConfine(path, "it leads through a link");
    found = { source, isFolder: stats.isDirectory() };
  }
  return found;
}
