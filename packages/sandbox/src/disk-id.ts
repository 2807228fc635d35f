const DISK_ID = /^[A-Za-z0-9][\w.-]{0,127}$/;

export function isDiskId(name: string): boolean {
  return DISK_ID.test(name);
}

/** A disk's id becomes the name of a folder or a volume. */
export function checkDiskId(diskId: string): string {
  if (isDiskId(diskId)) return diskId;
  throw new Error(
    `${JSON.stringify(diskId)} is not a disk id: use up to 128 letters, digits, "_", "." and "-".`,
  );
}
