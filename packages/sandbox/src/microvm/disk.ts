import { existsSync } from "node:fs";
import { mkdir, rename, stat } from "node:fs/promises";
import { join } from "node:path";
import { endSandboxOn } from "../sandbox-init.ts";
import type { DiskFormat } from "../snapshot-folders.ts";
import { run } from "./programs.ts";

/** Only what is written takes room. A task's own limit can be raised while it waits, so it is not the size. */
const DISK_GIB = 256;
const DISK_FILE = "disk.ext4";
const BLOCKS_PER_MB = 2048;

/** A disk from a snapshot is a copy of its file, which shares blocks where the file system can. */
export const FILE_FORMAT: DiskFormat = {
  async freeze(disk: string, draft: string): Promise<number> {
    await rename(join(disk, DISK_FILE), join(draft, DISK_FILE));
    return Math.ceil((await stat(join(draft, DISK_FILE))).blocks / BLOCKS_PER_MB);
  },
  async fill(disk: string, snapshot: string): Promise<void> {
    await run("cp", [
      "--reflink=auto",
      "--sparse=auto",
      "--",
      join(snapshot, DISK_FILE),
      join(disk, DISK_FILE),
    ]);
  },
};

/** Ends any VM still on the disk. Resolves with the file, which only a VM ever mounts. */
export async function prepareDisk(folder: string): Promise<string> {
  await endSandboxOn(folder);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, DISK_FILE);
  if (!existsSync(file)) {
    await makeEmptyDisk(`${file}.draft`);
    await rename(`${file}.draft`, file);
  }
  return file;
}

export async function makeEmptyDisk(file: string): Promise<void> {
  const sparse = ["-O", "sparse_super2,^resize_inode", "-E", "lazy_itable_init,lazy_journal_init,nodiscard"];
  await run("mke2fs", ["-qF", "-t", "ext4", "-m", "0", "-J", "size=64", ...sparse, file, `${DISK_GIB}G`]);
}
