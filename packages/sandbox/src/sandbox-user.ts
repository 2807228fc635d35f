import { createHash } from "node:crypto";

/** The range that systemd keeps for short-lived users, so no account has one of these. */
const BORROWED_UIDS = { first: 61_184, count: 4336 };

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
