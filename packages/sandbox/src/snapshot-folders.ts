import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, open, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import type { Sandbox, Snapshot } from "./contract.ts";
import { checkDiskId, isDiskId } from "./disk-id.ts";
import { removeTree } from "./remove-tree.ts";
import { endSandboxOn } from "./sandbox-init.ts";
import { checkSnapshotId, missingSnapshot, stopForSnapshot } from "./snapshots.ts";

const LOCK_TIMEOUT_S = 60;
/** In a disk: the id of its snapshot, and a mark that it is not yet filled from it. */
const ORIGIN_FILE = "origin";
const UNFILLED_FILE = "unfilled";
/** In a snapshot. */
const SIZE_FILE = "size-mb";

/** How a driver moves its files between the two kinds of folder. */
export interface DiskFormat {
  /** Moves what a snapshot keeps of `disk` into the empty folder `draft`. Resolves with its size in MB. */
  freeze(disk: string, draft: string): Promise<number>;
  /** Called again if a worker died in it. */
  fill(disk: string, snapshot: string): Promise<void>;
}

/** Disks and snapshots as folders under `root`, which several workers may share. */
export class SnapshotFolders {
  readonly #root: string;
  readonly #format: DiskFormat;

  constructor(root: string, format: DiskFormat) {
    this.#root = root;
    this.#format = format;
  }

  diskPath(diskId: string): string {
    return join(this.#root, "disks", checkDiskId(diskId));
  }

  listDisks(): Promise<string[]> {
    return this.#namesIn("disks");
  }

  async removeDisk(diskId: string): Promise<void> {
    await endSandboxOn(this.diskPath(diskId));
    await removeTree(this.diskPath(diskId));
  }

  /** Makes the disk from the snapshot, unless there is one already. */
  async restore(diskId: string, snapshotId: string | null): Promise<void> {
    const disk = this.diskPath(diskId);
    if (snapshotId !== null && !existsSync(disk)) await this.#claim(disk, snapshotId);
    if (!existsSync(join(disk, UNFILLED_FILE))) return;
    await this.#format.fill(disk, this.#snapshotPath(await readFile(join(disk, ORIGIN_FILE), "utf8")));
    await rm(join(disk, UNFILLED_FILE));
  }

  async save(diskId: string, sandbox: Sandbox, snapshotId: string): Promise<void> {
    const disk = this.diskPath(diskId);
    try {
      const snapshot = this.#snapshotPath(snapshotId);
      await stopForSnapshot(sandbox);
      // In the disk, so that what a crash leaves goes with it.
      const draft = await mkdtemp(join(disk, "draft-"));
      await writeFile(join(draft, SIZE_FILE), `${await this.#format.freeze(disk, draft)}`);
      // After a power cut, the name must not be there without the files.
      await execa("sync", ["--file-system", draft]);
      await using _lock = await this.#lock();
      if (!existsSync(snapshot)) await rename(draft, snapshot);
    } finally {
      await sandbox.stop();
      await this.removeDisk(diskId);
    }
  }

  async list(): Promise<Snapshot[]> {
    await this.#emptyTrash();
    const origins = await this.#origins();
    const snapshots: Snapshot[] = [];
    for (const id of await this.#namesIn("snapshots")) {
      const size = await readIfThere(join(this.#snapshotPath(id), SIZE_FILE));
      const diskIds = [...origins.keys()].filter((diskId) => origins.get(diskId) === id);
      if (size !== null) snapshots.push({ id, sizeMb: Number(size), diskIds });
    }
    return snapshots;
  }

  async remove(snapshotId: string): Promise<boolean> {
    const snapshot = this.#snapshotPath(snapshotId);
    {
      await using _lock = await this.#lock();
      if ([...(await this.#origins()).values()].includes(snapshotId)) return false;
      if (existsSync(snapshot)) await rename(snapshot, join(this.#root, "trash", randomUUID()));
    }
    await this.#emptyTrash();
    return true;
  }

  async #claim(disk: string, snapshotId: string): Promise<void> {
    await using _lock = await this.#lock();
    if (!existsSync(this.#snapshotPath(snapshotId))) throw missingSnapshot(snapshotId);
    const draft = join(this.#root, "new-disk");
    await mkdir(draft, { recursive: true, mode: 0o700 });
    await writeFile(join(draft, ORIGIN_FILE), snapshotId);
    await writeFile(join(draft, UNFILLED_FILE), "");
    await rename(draft, disk);
  }

  /** By disk, the snapshot that it was made from. */
  async #origins(): Promise<Map<string, string | null>> {
    const origins = new Map<string, string | null>();
    for (const diskId of await this.listDisks()) {
      origins.set(diskId, await readIfThere(join(this.diskPath(diskId), ORIGIN_FILE)));
    }
    return origins;
  }

  async #emptyTrash(): Promise<void> {
    for (const name of await this.#namesIn("trash")) {
      // Another worker may be at it too. What is left goes the next time.
      await removeTree(join(this.#root, "trash", name)).catch(() => {});
    }
  }

  /** The lock belongs to the open file, so it outlasts `flock` and ends with this process at the latest. */
  async #lock(): Promise<AsyncDisposable> {
    for (const name of ["disks", "snapshots", "trash"]) {
      await mkdir(join(this.#root, name), { recursive: true, mode: 0o700 });
    }
    const file = await open(join(this.#root, "lock"), "a");
    try {
      // execa's types know only the first few descriptors.
      await execa("flock", ["--verbose", "--wait", `${LOCK_TIMEOUT_S}`, "0"], { stdin: file.fd as 0 });
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  #snapshotPath(snapshotId: string): string {
    return join(this.#root, "snapshots", checkSnapshotId(snapshotId));
  }

  async #namesIn(name: string): Promise<string[]> {
    const folder = join(this.#root, name);
    return existsSync(folder) ? (await readdir(folder)).filter(isDiskId) : [];
  }
}

function readIfThere(path: string): Promise<string | null> {
  return readFile(path, "utf8").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    return null;
  });
}
