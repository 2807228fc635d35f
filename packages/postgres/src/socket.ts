import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { lchown, lstat, mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ROLE } from "./cluster.ts";
import { PostgresError } from "./errors.ts";
import { serverAccount } from "./installations.js";

// Socket paths end at about 100 bytes, so neither the data folder nor TMPDIR will do.
const SOCKET_DIR_PREFIX = "/tmp/nightjar-postgres-";
const PORT = 5432;

/** The same for every process and every restart, by whichever path the cluster is reached. */
export async function socketDirFor(clusterDir: string): Promise<string> {
  const { dev, ino } = await stat(clusterDir, { bigint: true });
  const identity = `${process.getuid?.()}:${dev}:${ino}`;
  return SOCKET_DIR_PREFIX + createHash("sha256").update(identity).digest("hex").slice(0, 16);
}

/** Complete, so that no ambient PGPORT or PGSSLMODE applies. */
export function urlFor(socketDir: string): string {
  return `postgresql://${ROLE}@localhost:${PORT}/postgres?host=${socketDir}&sslmode=disable`;
}

/** Anyone can make a folder in /tmp, so one that is already there has to prove to be ours. */
export async function claimSocketDir(socketDir: string): Promise<void> {
  await mkdir(socketDir, { recursive: true, mode: 0o700 });
  const account = serverAccount();
  const found = await lstat(socketDir);
  const isOurs = found.uid === process.getuid?.() || found.uid === account?.uid;
  if (!found.isDirectory() || !isOurs || (found.mode & 0o077) !== 0) {
    throw new PostgresError(`${socketDir} is not private to this user. Remove it and start again.`);
  }
  if (account) await lchown(socketDir, account.uid, account.gid);
}

function isHeldByStranger(lockFile: string, socketDir: string): boolean {
  try {
    const [pid] = readFileSync(lockFile, "utf8").split("\n");
    const command = readFileSync(`/proc/${Number(pid)}/cmdline`, "utf8");
    const servesAnotherFolder = command.includes(SOCKET_DIR_PREFIX) && !command.includes(socketDir);
    return !command.includes("postgres") || servesAnotherFolder;
  } catch {
    return false;
  }
}

/** Postgres clears a dead server's locks itself, unless the pid is now a zombie or another process. */
export function clearStaleLocks(clusterDir: string, socketDir: string): void {
  for (const lockFile of [join(clusterDir, "postmaster.pid"), join(socketDir, `.s.PGSQL.${PORT}.lock`)]) {
    if (isHeldByStranger(lockFile, socketDir)) rmSync(lockFile, { force: true });
  }
}
