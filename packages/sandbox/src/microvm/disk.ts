import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { endSandboxOn } from "../bubblewrap/disk.ts";
import { run } from "./programs.ts";

/** Only what is written takes room. A task's own limit can be raised while it waits, so it is not the size. */
export const DISK_GIB = 256;

/** Ends any VM still on the disk. Resolves with the file, which only a VM ever mounts. */
export async function prepareDisk(folder: string): Promise<string> {
  await endSandboxOn(folder);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, "disk.ext4");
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
