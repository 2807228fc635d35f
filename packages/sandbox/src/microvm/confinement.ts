import { posix } from "node:path";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { type Confinement, HOME_DIR, STATE_DIR } from "../contract.ts";

/** The mounts that commands can write to. All else is read-only already. */
const WRITABLE = [WORKSPACE_DIR, HOME_DIR, STATE_DIR, "/tmp", "/dev/shm"];

/** A function of the init, and the path to call it on. */
export type MountStep = [action: "pin" | "make_read_only" | "mask", path: string];

/** Parents come before their children, since a mount hides those below it. */
export function planConfinement({ readOnly, masked }: Confinement): MountStep[] {
  for (const path of [...readOnly, ...masked]) checkPath(path);
  const frozen = [
    ...readOnly.filter(isWritable),
    ...WRITABLE.filter((mount) => readOnly.some((path) => isWithin(mount, path))),
  ];
  // Or a command could move a parent aside, and make the path anew.
  const parents = [...frozen, ...masked].flatMap(ancestorsOf).filter((path) => !WRITABLE.includes(path));
  const actions = new Map<string, MountStep[0]>([
    ...parents.filter(isWritable).map((path) => [path, "pin"] as const),
    ...frozen.map((path) => [path, "make_read_only"] as const),
    ...masked.map((path) => [path, "mask"] as const),
  ]);
  const isNeeded = ([action, path]: MountStep): boolean => {
    const above = ancestorsOf(path).map((ancestor) => actions.get(ancestor));
    return !above.includes("mask") && (action === "mask" || !above.includes("make_read_only"));
  };
  return [...actions]
    .map(([path, action]): MountStep => [action, path])
    .filter(isNeeded)
    .sort(([, a], [, b]) => a.length - b.length);
}

function checkPath(path: string): void {
  if (path.includes("\0") || posix.resolve("/", path) !== path) {
    throw new Error(`Cannot confine ${JSON.stringify(path)}, because it is not a plain absolute path.`);
  }
}

function ancestorsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "/" ? [] : [parent, ...ancestorsOf(parent)];
}

function isWritable(path: string): boolean {
  return WRITABLE.some((mount) => isWithin(path, mount));
}

function isWithin(path: string, folder: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}
