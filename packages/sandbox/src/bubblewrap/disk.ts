import { chmod, chown, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { removeTree } from "../remove-tree.ts";
import { endSandboxOn } from "../sandbox-init.ts";
import type { SandboxUser } from "../sandbox-user.ts";

/** A disk's folders, and where each appears. */
export const DISK_FOLDERS = { workspace: WORKSPACE_DIR, home: HOME_DIR, state: STATE_DIR, tmp: "/tmp" };
export const DISK_ETC_FILES = ["passwd", "group", "hosts", "nsswitch.conf"] as const;

/** Ends any sandbox still on the disk, and makes what a new one needs. */
export async function prepareDisk(disk: string, user: SandboxUser): Promise<void> {
  await endSandboxOn(disk);
  await removeTree(join(disk, "tmp"));
  await mkdir(disk, { recursive: true, mode: 0o700 });
  for (const name of Object.keys(DISK_FOLDERS)) {
    const folder = join(disk, name);
    await mkdir(folder, { recursive: true });
    await chmod(folder, name === "tmp" ? 0o1777 : 0o755);
    if (user.borrowed) await chown(folder, user.uid, user.gid);
  }
  const etc: Record<(typeof DISK_ETC_FILES)[number], string> = {
    passwd: `root:x:0:0::/root:/bin/false\nagent:x:${user.uid}:${user.gid}:Nightjar:${HOME_DIR}:/bin/bash\n`,
    group: `root:x:0:\nagent:x:${user.gid}:\n`,
    hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
  };
  for (const name of DISK_ETC_FILES) {
    await writeFile(join(disk, name), etc[name]);
    await chmod(join(disk, name), 0o644);
  }
}
