import { randomUUID } from "node:crypto";
import type Docker from "dockerode";
import type { Sandbox, Snapshot } from "../contract.ts";
import { checkSnapshotId, missingSnapshot, stopForSnapshot } from "../snapshots.ts";
import { type Chore, makeFolders, runChore } from "./chores.ts";
import { DISK_LABEL, type Disk, FOLDER_PARTS } from "./disks.ts";
import { ask, unlessStatus } from "./engine.ts";
import { findImage } from "./image-store.ts";
import { IMAGE_LABEL, imageLabels } from "./origin.ts";
import { keepSystem } from "./snapshot-image.ts";
import type { Volume, Volumes } from "./volumes.ts";

/** On a snapshot's record, and on the base of each disk from it. */
const LABEL = {
  id: "nightjar.snapshot",
  files: "nightjar.snapshot.files",
  sizeMb: "nightjar.snapshot.size-mb",
  isLayered: "nightjar.snapshot.layered",
};
/** On a snapshot's files: the disk that they were copied from. */
const SOURCE_LABEL = "nightjar.source-disk";
const FOLDERS = `{${FOLDER_PARTS.join()}}`;

/**
 * A snapshot is a volume of files, an image of the same name, and an empty volume as its record. Making the record
 * is the one step that publishes it, and the engine lets the first maker of a name win.
 */
export class Snapshots {
  readonly #volumes: Volumes;
  readonly #docker: Docker;
  readonly #workerImage: () => Promise<string>;
  #canLayer = false;

  constructor(volumes: Volumes, workerImage: () => Promise<string>) {
    this.#volumes = volumes;
    this.#docker = volumes.docker;
    this.#workerImage = workerImage;
  }

  async save(disk: Disk, sandbox: Sandbox, snapshotId: string): Promise<void> {
    try {
      const record = this.#recordName(snapshotId);
      await this.#sweep();
      const name = `nightjar-files-${this.#volumes.scope}-${randomUUID()}`;
      const files = await this.#volumes.create(name, { [SOURCE_LABEL]: disk.id });
      const systemMb = await keepSystem(this.#docker, disk, sandbox, imageOf(files));
      await stopForSnapshot(sandbox);
      const script = `cp -a --reflink=auto /disk/${FOLDERS} /files; mkdir -p /files/trial/{lower,upper,work}
        if command -v sync >/dev/null; then sync -f /files; fi; du -sm /files`;
      const printed = await this.#run(disk, [...disk.mountsIn("/disk"), this.#mountOf(files)], script);
      this.#canLayer ||= await this.#tryOverlay(disk, files);
      await this.#volumes.create(record, {
        ...(await imageLabels(imageOf(files))),
        [LABEL.id]: snapshotId,
        [LABEL.files]: files.name,
        [LABEL.sizeMb]: `${Number.parseInt(printed, 10) + systemMb}`,
        [LABEL.isLayered]: `${this.#canLayer}`,
      });
    } finally {
      await sandbox.stop();
      await disk.remove();
      await this.#sweep();
    }
  }

  /**
   * The claim is made before the record is looked at again, and `remove` takes the record away before it looks for
   * claims. So at least one of the two sees the other.
   */
  async claim(disk: Disk, snapshotId: string): Promise<Volume> {
    const record = await this.#volumes.find(this.#recordName(snapshotId));
    if (!record) throw missingSnapshot(snapshotId);
    const base = await this.#volumes.create(disk.nameOf("base"), { ...record.labels, ...disk.labels });
    const again = await this.#volumes.find(record.name);
    if (again && filesOf(again) === filesOf(base) && (await this.#isWhole(again))) return base;
    await disk.remove();
    throw missingSnapshot(snapshotId);
  }

  /** Gives a claimed disk its folders, unless that is done. */
  async fill(disk: Disk, base: Volume): Promise<void> {
    if (await disk.find("ready")) return;
    const files = await this.#volumes.find(filesOf(base));
    if (!files) throw missingSnapshot(base.labels[LABEL.id] ?? "");
    if (base.labels[LABEL.isLayered] === "true") await this.#layer(disk, base, files);
    else {
      // A worker may have died in an earlier copy.
      for (const part of FOLDER_PARTS) await this.#volumes.remove(disk.nameOf(part));
      const mounts = [...disk.mountsIn("/disk"), { ...this.#mountOf(files), ReadOnly: true }];
      await this.#run(disk, mounts, `cp -a --reflink=auto /files/${FOLDERS} /disk`);
    }
    await this.#volumes.create(disk.nameOf("ready"), disk.labels);
  }

  async list(): Promise<Snapshot[]> {
    await this.#sweep();
    const volumes = await this.#volumes.list();
    return volumes.filter(isRecord).map((record) => ({
      id: record.labels[LABEL.id] ?? "",
      sizeMb: Number(record.labels[LABEL.sizeMb]),
      diskIds: disksOn(record, volumes),
    }));
  }

  async remove(snapshotId: string): Promise<boolean> {
    const record = await this.#volumes.find(this.#recordName(snapshotId));
    if (record) {
      const isClaimed = async (): Promise<boolean> => disksOn(record, await this.#volumes.list()).length > 0;
      if (await isClaimed()) return false;
      await this.#volumes.remove(record.name);
      if (await isClaimed()) {
        await this.#volumes.create(record.name, record.labels);
        return false;
      }
    }
    await this.#sweep();
    return true;
  }

  async #layer(disk: Disk, base: Volume, files: Volume): Promise<void> {
    const mounts = [this.#volumes.mount(base.name, "/base", disk.labels)];
    const chore = { image: imageOf(files), labels: disk.labels, mounts };
    const names = FOLDER_PARTS.flatMap((part) => [part, `${part}-work`]);
    await Promise.all([
      makeFolders(this.#docker, chore, "/base", names),
      ...FOLDER_PARTS.map((part) =>
        this.#volumes.createOverlay(disk.nameOf(part), disk.labels, {
          lower: `${files.path}/${part}`,
          upper: `${base.path}/${part}`,
          work: `${base.path}/${part}-work`,
        }),
      ),
    ]);
  }

  /** A rootless engine may not mount one, and neither may an engine whose own folder is an overlay. */
  async #tryOverlay(disk: Disk, { path }: Volume): Promise<boolean> {
    const folders = {
      lower: `${path}/trial/lower`,
      upper: `${path}/trial/upper`,
      work: `${path}/trial/work`,
    };
    try {
      const { name } = await this.#volumes.createOverlay(disk.nameOf("trial"), disk.labels, folders);
      await this.#run(disk, [this.#volumes.mount(name, "/trial", disk.labels)], "mkdir /trial/made");
      return true;
    } catch {
      return false;
    }
  }

  /** Removes records whose parts were pruned, and files that no record, disk or running save needs. */
  async #sweep(): Promise<void> {
    const volumes = await this.#volumes.list();
    const needed = new Set<string>();
    for (const volume of volumes) {
      if (isRecord(volume) && !(await this.#isWhole(volume))) await this.#volumes.remove(volume.name);
      else needed.add(filesOf(volume));
    }
    const diskIds = new Set(volumes.map(({ labels }) => labels[DISK_LABEL]));
    for (const files of volumes) {
      const source = files.labels[SOURCE_LABEL];
      if (source === undefined || diskIds.has(source) || needed.has(files.name)) continue;
      // 409: it is in use, or another worker is removing it. The next sweep tries again.
      await ask(this.#docker.getImage(imageOf(files)).remove())
        .catch(unlessStatus(404))
        .then(() => this.#volumes.remove(files.name))
        .catch(unlessStatus(409));
    }
  }

  async #isWhole(record: Volume): Promise<boolean> {
    const image = record.labels[IMAGE_LABEL] ?? "";
    const parts = await Promise.all([this.#volumes.find(filesOf(record)), findImage(this.#docker, image)]);
    return parts.every(Boolean);
  }

  async #run({ labels }: Disk, mounts: Chore["mounts"], script: string): Promise<string> {
    return runChore(this.#docker, { image: await this.#workerImage(), labels, mounts }, script);
  }

  #mountOf({ name, labels }: Volume): Docker.MountSettings {
    return this.#volumes.mount(name, "/files", labels);
  }

  #recordName(snapshotId: string): string {
    return `nightjar-snapshot-${this.#volumes.scope}-${checkSnapshotId(snapshotId)}`;
  }
}

function isRecord({ labels }: Volume): boolean {
  return LABEL.id in labels && !(DISK_LABEL in labels);
}

function filesOf({ labels }: Volume): string {
  return labels[LABEL.files] ?? "";
}

function imageOf(files: Volume): string {
  return `nightjar-snapshot:${files.name}`;
}

function disksOn(record: Volume, volumes: Volume[]): string[] {
  return volumes
    .filter((each) => filesOf(each) === filesOf(record))
    .flatMap(({ labels }) => labels[DISK_LABEL] ?? []);
}
