import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, stat, symlink } from "node:fs/promises";
import { release } from "node:os";
import { basename, join, relative } from "node:path";
import { execa } from "execa";
import { removeTree } from "../remove-tree.ts";
import { isBorrowed, type SandboxUser, userFor } from "../sandbox-user.ts";
import type { DiskFormat } from "../snapshot-folders.ts";

const KEPT_FOLDERS = ["workspace", "home", "state"];
/** In a disk whose folders hold only changes: a link to the snapshot below them, and the kernel's work folders. */
const LOWER = "lower";
const WORK = "work";
/**
 * In an ordinary user's snapshot: the workspace's top folders that each disk gets a copy of. That user's overlay
 * cannot rename a folder of the snapshot, as `git mv` must. The large folders below stay where they are.
 */
const SOURCES = "sources";
const NEVER_RENAMED = [
  ".git",
  "node_modules",
  ".pnpm-store",
  ".yarn",
  ".venv",
  "venv",
  ".tox",
  "target",
  ".gradle",
];
/** From this version, Linux counts a user's processes apart in each user namespace. */
const FIRST_KERNEL = "5.14";

const isRoot = (): boolean => process.geteuid?.() === 0;

export function isLayered(disk: string): boolean {
  return existsSync(join(disk, LOWER));
}

/** Under root, commands on a layered disk must be the owner of the snapshot's files. */
export async function userOn(disk: string): Promise<SandboxUser> {
  const user = userFor(basename(disk));
  if (!user.borrowed || !isLayered(disk)) return user;
  const { uid } = await stat(join(disk, LOWER, "workspace"));
  if (!isBorrowed(uid))
    throw new Error(`The disk's snapshot belongs to uid ${uid}, which sandboxes do not run as.`);
  return { uid, gid: uid, borrowed: true };
}

/**
 * The start of a command line, to be run in the disk's folder, that mounts each of its folders over the snapshot's.
 * Only the rest of the command sees the mounts, and they end with it. Nothing may be running on the disk.
 */
export async function mountingCommand(disk: string): Promise<string[]> {
  // A volatile mount does not sync the machine's whole file system when it ends, and leaves a mark in here.
  await removeTree(join(disk, WORK));
  for (const name of KEPT_FOLDERS) await mkdir(join(disk, WORK, name), { recursive: true });
  // Only root may have the redirects that let a snapshot's folders be renamed.
  const options = `volatile,index=off,${isRoot() ? "redirect_dir=on" : "userxattr"}`;
  const mounts = KEPT_FOLDERS.map(
    (name) =>
      `mount -n -t overlay -o lowerdir=${LOWER}/${name},upperdir=${name},workdir=${WORK}/${name},${options} overlay ${name}`,
  );
  const script = [...mounts, 'exec "$@"'].join(" && ");
  return ["unshare", "--mount", ...(isRoot() ? [] : ["--map-root-user"]), "sh", "-c", script, "sh"];
}

export const FOLDER_FORMAT: DiskFormat = {
  async freeze(disk: string, draft: string): Promise<number> {
    if (isLayered(disk))
      await run([...(await mountingCommand(disk)), ...copyCommand(KEPT_FOLDERS, draft)], disk);
    else for (const name of KEPT_FOLDERS) await rename(join(disk, name), join(draft, name));
    await mkdir(join(draft, SOURCES));
    if (!isRoot()) await setSourcesApart(draft);
    return Number.parseInt(
      await run([...readingAll(), "du", "--summarize", "--block-size=1M", "."], draft),
      10,
    );
  },

  async fill(disk: string, snapshot: string): Promise<void> {
    await rm(join(disk, LOWER), { force: true });
    for (const name of KEPT_FOLDERS) {
      await removeTree(join(disk, name));
      await mkdir(join(disk, name));
    }
    await symlink(relative(disk, snapshot), join(disk, LOWER));
    if (!(await canLayer(disk))) {
      await rm(join(disk, LOWER));
      await run([...readingAll(), ...copyCommand(KEPT_FOLDERS, disk)], snapshot);
    }
    if ((await readdir(join(snapshot, SOURCES))).length > 0)
      await run([...readingAll(), ...copyCommand([`${SOURCES}/.`], join(disk, "workspace"))], snapshot);
    if (isLayered(disk)) return;
    const { borrowed, uid, gid } = userFor(basename(disk));
    if (borrowed) await run(["chown", "-hRP", `${uid}:${gid}`, ...KEPT_FOLDERS], disk);
  },
};

async function setSourcesApart(snapshot: string): Promise<void> {
  const topFolders = ["find", "workspace", "-mindepth", "1", "-maxdepth", "1", "-type", "d"];
  const others = NEVER_RENAMED.flatMap((name) => ["!", "-name", name]);
  await run([...readingAll(), ...topFolders, ...others, "-exec", "mv", "-t", SOURCES, "{}", "+"], snapshot);
}

/** It depends on the kernel, the data folder's file system and the machine's security policy. */
async function canLayer(disk: string): Promise<boolean> {
  if (release().localeCompare(FIRST_KERNEL, "en", { numeric: true }) < 0) return false;
  // The service was not root when it saved this one.
  if (isRoot() && !isBorrowed((await stat(join(disk, LOWER, "workspace"))).uid)) return false;
  const trial = [
    "bwrap",
    "--unshare-user",
    "--unshare-pid",
    "--ro-bind",
    "/",
    "/",
    "--proc",
    "/proc",
    "true",
  ];
  return run([...(await mountingCommand(disk)), ...trial], disk).then(
    () => true,
    () => false,
  );
}

/** Keeps times and hard links, and follows no symbolic link. */
function copyCommand(paths: string[], target: string): string[] {
  return ["cp", "--archive", "--reflink=auto", "--", ...paths, target];
}

/** Commands leave files that their owner cannot read. */
function readingAll(): string[] {
  return isRoot() ? [] : ["bwrap", "--unshare-user", "--cap-add", "CAP_DAC_OVERRIDE", "--bind", "/", "/"];
}

async function run([program = "", ...args]: string[], cwd: string): Promise<string> {
  return (await execa(program, args, { cwd, stdin: "ignore" })).stdout;
}
