const DISK_ID = /^[A-Za-z0-9][\w.-]{0,127}$/;

export function isDiskId(name: string): boolean {
  return DISK_ID.test(name);
}

/** A disk's id becomes the name of a folder or a volume, and so does a snapshot's. */
export function checkDiskId(id: string, kind: "disk" | "snapshot" = "disk"): string {
  if (isDiskId(id)) return id;
  throw new Error(
    `${JSON.stringify(id)} is not a ${kind} id: use up to 128 letters, digits, "_", "." and "-".`,
  );
}
