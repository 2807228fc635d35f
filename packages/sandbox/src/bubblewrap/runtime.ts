import { createHash } from "node:crypto";
import { constants, existsSync } from "node:fs";
import {
  chmod,
  copyFile,
  mkdir,
  mkdtemp,
  readdir,
  rename,
  rm,
  stat,
  symlink,
  utimes,
} from "node:fs/promises";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { GUEST_NODE_FLAGS, guestBundlePath } from "../guest-bundle.ts";

/** Where the runtime folder appears in a sandbox. */
export const RUNTIME_DIR = "/run/nightjar";
export const RUNTIME_PATH = `${RUNTIME_DIR}/tools`;
/** Not called "node", so that a command's `pkill node` spares the guest. */
export const GUEST_COMMAND = [`${RUNTIME_DIR}/bin/guest`, ...GUEST_NODE_FLAGS, `${RUNTIME_DIR}/guest.cjs`];
/** Long enough that no sandbox of another version's worker still has the folder mounted. */
const UNUSED_LIFETIME_MS = 7 * 24 * 60 * 60_000;

/** Copies the guest, its Node and ripgrep into a folder under `parent`, unless that is done. Returns the folder. */
export async function prepareRuntime(parent: string, nodePrefix: string): Promise<string> {
  const files = [
    // A process whose program is unreadable cannot be traced, nor its descriptors taken, by its own user.
    { source: process.execPath, name: "bin/guest", mode: 0o111 },
    { source: guestBundlePath(), name: "guest.cjs", mode: 0o444 },
    { source: rgPath, name: "tools/rg", mode: 0o555 },
  ];
  const version = createHash("sha256").update(nodePrefix);
  for (const { source } of files) {
    const { size, mtimeMs } = await stat(source);
    version.update(`${source} ${size} ${mtimeMs}`);
  }
  const folder = join(parent, version.digest("hex").slice(0, 16));
  if (existsSync(folder)) {
    await utimes(folder, new Date(), new Date());
    return folder;
  }

  await mkdir(parent, { recursive: true, mode: 0o700 });
  await removeUnused(parent);
  const draft = await mkdtemp(join(parent, "draft-"));
  try {
    for (const name of [".", "bin", "tools"]) {
      await mkdir(join(draft, name), { recursive: true });
      await chmod(join(draft, name), 0o755);
    }
    for (const { source, name, mode } of files) {
      await copyFile(source, join(draft, name), constants.COPYFILE_FICLONE);
      await chmod(join(draft, name), mode);
    }
    // Some builds of Node load shared libraries from ../lib.
    await symlink(join(nodePrefix, "lib"), join(draft, "lib"));
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // Another worker may have been faster.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/** Each update of Nightjar or Node makes a new folder, with a whole Node in it. */
async function removeUnused(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const folder = join(parent, name);
    // Another worker may have moved or removed it just now.
    const stats = await stat(folder).catch(() => null);
    if (stats !== null && Date.now() - stats.mtimeMs > UNUSED_LIFETIME_MS) {
      await rm(folder, { recursive: true, force: true });
    }
  }
}
