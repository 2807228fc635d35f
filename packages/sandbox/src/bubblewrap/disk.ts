import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, chown, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";

const run = promisify(execFile);

/** The range that systemd keeps for short-lived users, so no account has one of these. */
const BORROWED_UIDS = { first: 61_184, count: 4336 };
const END_TIMEOUT_MS = 30_000;
const END_POLL_MS = 5;

/** A disk's folders, and where each appears. */
export const DISK_FOLDERS = { workspace: WORKSPACE_DIR, home: HOME_DIR, state: STATE_DIR, tmp: "/tmp" };
export const DISK_ETC_FILES = ["passwd", "group", "hosts", "nsswitch.conf"] as const;

export interface SandboxUser {
  uid: number;
  gid: number;
  /** The service is root, so the sandbox runs as another user, not in a user namespace. */
  borrowed: boolean;
}

/** Under root each disk gets a user of its own, because Linux counts processes by user. */
export function userFor(diskId: string): SandboxUser {
  if (process.geteuid?.() !== 0) return { uid: 1000, gid: 1000, borrowed: false };
  const hash = createHash("sha256").update(diskId).digest().readUInt32BE();
  const uid = BORROWED_UIDS.first + (hash % BORROWED_UIDS.count);
  return { uid, gid: uid, borrowed: true };
}

export function isBorrowed(uid: number): boolean {
  return uid >= BORROWED_UIDS.first && uid < BORROWED_UIDS.first + BORROWED_UIDS.count;
}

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

/** Commands leave folders that their owner cannot enter, and trees too deep for Node's own `rm`. */
export async function removeTree(path: string): Promise<void> {
  if (!existsSync(path)) return;
  const remove = (): Promise<unknown> => run("rm", ["-rf", "--", path]);
  await remove().catch(() => run("chmod", ["-R", "u+rwX", "--", path]).then(remove));
}

/** Notes a sandbox's init on its disk, for any worker to end. Returns the function that ends it. */
export async function recordSandbox(disk: string, initPid: number): Promise<() => Promise<void>> {
  const identity = (await identify(initPid)) ?? "";
  await writeFile(join(disk, "init"), identity);
  return () => endInit(identity);
}

export async function endSandboxOn(disk: string): Promise<void> {
  await endInit(await readFile(join(disk, "init"), "utf8").catch(() => ""));
}

/** The kernel lets an init finish only once all else in its namespace has. */
async function endInit(identity: string): Promise<void> {
  const pid = Number.parseInt(identity, 10);
  for (let waitedMs = 0; (await identify(pid)) === identity; waitedMs += END_POLL_MS) {
    if (waitedMs > END_TIMEOUT_MS) throw new Error(`The sandbox with process id ${pid} does not end.`);
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It ended just now.
    }
    await sleep(END_POLL_MS);
  }
}

/** Null for a process that has ended. Ids are reused, but not with the same start time in the same boot. */
async function identify(pid: number): Promise<string | null> {
  const stat = await readFile(`/proc/${pid}/stat`, "latin1").catch(() => null);
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (fields === undefined || fields[0] === "Z") return null;
  const startTime = fields[19];
  return `${pid} ${startTime} ${await readFile("/proc/sys/kernel/random/boot_id", "utf8")}`;
}
