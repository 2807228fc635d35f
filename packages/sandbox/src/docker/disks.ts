import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import type Docker from "dockerode";
import { checkDiskId } from "../disk-id.ts";
import { removeContainer } from "./container.ts";
import { ask } from "./engine.ts";
import type { Labels, Volume, Volumes } from "./volumes.ts";

export const DISK_LABEL = "nightjar.disk";
/** A volume each, since only recent engines can mount part of one. */
export const DISK_FOLDERS = { workspace: WORKSPACE_DIR, home: HOME_DIR, state: STATE_DIR };

/**
 * A disk from a snapshot has two volumes more. `base` is made first and removed last, and holds the changes when
 * the folders are overlays. `ready` is made last and removed first.
 */
export type DiskPart = keyof typeof DISK_FOLDERS | "base" | "ready" | "trial";
export const FOLDER_PARTS = Object.keys(DISK_FOLDERS) as (keyof typeof DISK_FOLDERS)[];

/** The volumes and containers of one disk. */
export class Disk {
  readonly id: string;
  readonly labels: Labels;
  readonly #volumes: Volumes;

  constructor(volumes: Volumes, diskId: string) {
    this.id = checkDiskId(diskId);
    this.labels = volumes.labelled({ [DISK_LABEL]: diskId });
    this.#volumes = volumes;
  }

  nameOf(part: DiskPart): string {
    return `nightjar-${this.#volumes.scope}-${this.id}-${part}`;
  }

  find(part: DiskPart): Promise<Volume | undefined> {
    return this.#volumes.find(this.nameOf(part));
  }

  /** For a sandbox. A new volume gets `labels`, and the image's files if `isSeeded`. */
  mounts(labels: Labels, options: { isSeeded: boolean }): Docker.MountSettings[] {
    return FOLDER_PARTS.map((part) =>
      this.#volumes.mount(this.nameOf(part), DISK_FOLDERS[part], { ...labels, ...this.labels }, options),
    );
  }

  /** For a chore: each folder under its own name in `parent`. */
  mountsIn(parent: string): Docker.MountSettings[] {
    return FOLDER_PARTS.map((part) =>
      this.#volumes.mount(this.nameOf(part), `${parent}/${part}`, this.labels),
    );
  }

  async containers(): Promise<Docker.Container[]> {
    const { docker } = this.#volumes;
    const found = await ask(
      docker.listContainers({ all: true, filters: this.#volumes.filters(this.labels) }),
    );
    return found.map(({ Id }) => docker.getContainer(Id));
  }

  async removeContainers(): Promise<void> {
    await Promise.all((await this.containers()).map(removeContainer));
  }

  async remove(): Promise<void> {
    await this.removeContainers();
    for (const part of ["ready", "trial", ...FOLDER_PARTS, "base"] as const) {
      await this.#volumes.remove(this.nameOf(part));
    }
  }
}
