import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { checkConfinement, foldersToPin, isWithin } from "../confinement.ts";
import type { Confinement } from "../contract.ts";

/** The mounts that commands can write to. All else is read-only already. */
const WRITABLE = [WORKSPACE_DIR, HOME_DIR, STATE_DIR, "/tmp"];

/** A function of the init, and the path to call it on. */
export type MountStep = [action: "pin" | "make_read_only" | "mask", path: string];

/** In the order to take them, since a mount covers those below it. */
export function planConfinement(confinement: Confinement | undefined): MountStep[] {
  const walls = checkConfinement(confinement);
  if (walls === null) return [];
  const pinned = WRITABLE.flatMap((mount) => {
    const folders = foldersToPin(walls, mount);
    return folders.length > 0 ? [...folders, mount] : [];
  });
  const frozen = walls.readOnly.flatMap((path) =>
    WRITABLE.some((mount) => isWithin(path, mount))
      ? [path]
      : WRITABLE.filter((mount) => isWithin(mount, path)),
  );
  return [
    ...pinned.map((path): MountStep => ["pin", path]),
    ...frozen.map((path): MountStep => ["make_read_only", path]),
    ...walls.masked.map((path): MountStep => ["mask", path]),
  ];
}
