import { createHash } from "node:crypto";
import type Docker from "dockerode";
import { ask, unlessStatus } from "./engine.ts";

const INSTALLATION_LABEL = "nightjar.installation";

export type Labels = Record<string, string>;

export interface Volume {
  name: string;
  /** On the engine's machine. */
  path: string;
  labels: Labels;
}

/** One installation's volumes. Their labels are all that workers know of disks and snapshots. */
export class Volumes {
  readonly docker: Docker;
  /** Stands for the installation in names. */
  readonly scope: string;
  readonly #installationId: string;

  constructor(docker: Docker, installationId: string) {
    this.docker = docker;
    this.scope = createHash("sha256").update(installationId).digest("hex").slice(0, 12);
    this.#installationId = installationId;
  }

  labelled(labels: Labels): Labels {
    return { [INSTALLATION_LABEL]: this.#installationId, ...labels };
  }

  /** For volumes and containers that have all of these labels. */
  filters(labels: Labels): { label: string[] } {
    return { label: Object.entries(this.labelled(labels)).map((pair) => pair.join("=")) };
  }

  async list(labels: Labels = {}): Promise<Volume[]> {
    const found = await ask(this.docker.listVolumes({ filters: this.filters(labels) }));
    return (found.Volumes ?? []).map(toVolume);
  }

  async find(name: string): Promise<Volume | undefined> {
    const found = await ask(this.docker.getVolume(name).inspect()).catch(unlessStatus(404));
    return found && toVolume(found);
  }

  /** If the name is taken, that volume stays as it is, and is the result. */
  async create(name: string, labels: Labels, DriverOpts: Labels = {}): Promise<Volume> {
    await ask(this.docker.createVolume({ Name: name, Labels: this.labelled(labels), DriverOpts }));
    return toVolume(await ask(this.docker.getVolume(name).inspect()));
  }

  /** Shows `lower` with the changes in `upper`. Without redirects, a folder of `lower` could not be renamed. */
  createOverlay(
    name: string,
    labels: Labels,
    folders: Record<"lower" | "upper" | "work", string>,
  ): Promise<Volume> {
    const places = Object.entries(folders).map(([role, path]) => `${role}dir=${path}`);
    const o = [...places, "redirect_dir=on", "index=off"].join();
    return this.create(name, labels, { type: "overlay", device: "overlay", o });
  }

  async remove(name: string): Promise<void> {
    await ask(this.docker.getVolume(name).remove()).catch(unlessStatus(404));
  }

  /** The engine makes a missing volume with the container, so none can exist without its labels. */
  mount(name: string, Target: string, labels: Labels, { isSeeded = false } = {}): Docker.MountSettings {
    const VolumeOptions = { NoCopy: !isSeeded, Labels: this.labelled(labels) };
    return { Type: "volume", Source: name, Target, VolumeOptions } as Docker.MountSettings;
  }
}

function toVolume({ Name, Mountpoint, Labels }: Docker.VolumeInspectInfo): Volume {
  return { name: Name, path: Mountpoint, labels: Labels ?? {} };
}
