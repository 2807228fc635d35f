import { randomUUID } from "node:crypto";

const CHECK_DISK = /^check-(\d+)-/;
/** Older than this, a check's disk was left by a worker that died. */
const CHECK_DISK_LIFETIME_MS = 60 * 60_000;

/** For a sandbox that only shows whether a driver works. */
export function newCheckDiskId(): string {
  return `check-${Date.now()}-${randomUUID()}`;
}

export function isBeingChecked(diskId: string): boolean {
  return Date.now() - Number(CHECK_DISK.exec(diskId)?.[1]) < CHECK_DISK_LIFETIME_MS;
}
