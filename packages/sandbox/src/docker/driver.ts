import Docker from "dockerode";
import { checkConfinement } from "../confinement.ts";
import type {
  DriverOptions,
  ImageSource,
  Sandbox,
  SandboxDriver,
  SandboxSpec,
  Snapshot,
} from "../contract.ts";
import { linkSandbox } from "../link/linked-sandbox.ts";
import { snapshotIdOf } from "../snapshots.ts";
import { confine, stopIfLinked } from "./confinement.ts";
import { type ContainerSpec, guestCommand, launchContainer } from "./container.ts";
import { DISK_LABEL, Disk } from "./disks.ts";
import { describeEngine, type EngineInfo, engineCaveats } from "./engine.ts";
import { ensureGuestImage, type Report } from "./images.ts";
import { imageFrom, imageLabels } from "./origin.ts";
import { resourcesFor } from "./resources.ts";
import { chooseRuntime, probeRuntime, type Runtime, runtimeCaveats } from "./runtime.ts";
import { SUDO_LABEL } from "./snapshot-image.ts";
import { Snapshots } from "./snapshots.ts";
import { Volumes } from "./volumes.ts";

interface Setting {
  docker: Docker;
  engine: EngineInfo;
  runtime: Runtime;
  installationId: string;
  workerImage: string | null;
  report: Report;
}

export async function createDockerDriver(options: DriverOptions): Promise<SandboxDriver> {
  const { installationId, image: workerImage, onProgress: report = () => {} } = options;
  const docker = new Docker();
  const engine = await describeEngine(docker);
  const name = chooseRuntime(engine, options.dockerRuntime ?? null);
  const runtime = await probeRuntime(
    docker,
    name,
    await ensureGuestImage(docker, null, { workerImage, report }),
  );
  return new DockerDriver({ docker, engine, runtime, installationId, workerImage, report });
}

class DockerDriver implements SandboxDriver {
  readonly name = "docker";
  readonly hasImages = true;
  readonly confines: boolean;
  readonly caveats: string[];
  readonly #setting: Setting;
  readonly #volumes: Volumes;
  readonly #snapshots: Snapshots;

  constructor(setting: Setting) {
    const { docker, engine, runtime, installationId } = setting;
    this.#setting = setting;
    this.#volumes = new Volumes(docker, installationId);
    this.#snapshots = new Snapshots(this.#volumes, () => this.prepareImage(null));
    this.confines = runtime.confines;
    this.caveats = [...engineCaveats(engine), ...runtimeCaveats(runtime)];
  }

  /** Looks each time, since images get pruned. */
  prepareImage(source: ImageSource | null, report: Report = this.#setting.report): Promise<string> {
    const { docker, workerImage } = this.#setting;
    return ensureGuestImage(docker, source, { workerImage, report });
  }

  async start({ diskId, limits, egress, confinement, origin, ...wanted }: SandboxSpec): Promise<Sandbox> {
    const { docker, engine, runtime } = this.#setting;
    const disk = new Disk(this.#volumes, diskId);
    const walls = checkConfinement(confinement);
    if (walls && !this.confines) throw new Error(`The runtime ${runtime.name} cannot confine paths.`);
    await disk.removeContainers();
    // gVisor honours no setuid bit.
    const sudo = wanted.sudo === true && !runtime.isGvisor;
    const spec: ContainerSpec = {
      ...(await this.#prepareDisk(disk, origin)),
      labels: { ...disk.labels, [SUDO_LABEL]: `${sudo}` },
      hostConfig: { ...resourcesFor(limits, engine, runtime), Runtime: runtime.name },
      command: guestCommand(runtime),
      sudo,
    };
    const guest = await launchContainer(docker, walls ? await confine(docker, spec, walls) : spec);
    const memoryMb = runtime.isGvisor ? limits.memoryMb : undefined;
    const sandbox = await linkSandbox({ ...guest, memoryMb }, egress);
    if (walls) await stopIfLinked(sandbox, walls);
    return sandbox;
  }

  async saveSnapshot(diskId: string, sandbox: Sandbox, snapshotId: string): Promise<void> {
    await this.#snapshots.save(new Disk(this.#volumes, diskId), sandbox, snapshotId);
  }

  listSnapshots(): Promise<Snapshot[]> {
    return this.#snapshots.list();
  }

  removeSnapshot(snapshotId: string): Promise<boolean> {
    return this.#snapshots.remove(snapshotId);
  }

  async listDisks(): Promise<string[]> {
    return [...new Set((await this.#volumes.list()).flatMap(({ labels }) => labels[DISK_LABEL] ?? []))];
  }

  async removeDisk(diskId: string): Promise<void> {
    await new Disk(this.#volumes, diskId).remove();
  }

  /** `origin` counts only for a new disk. */
  async #prepareDisk(
    disk: Disk,
    origin: SandboxSpec["origin"],
  ): Promise<Pick<ContainerSpec, "image" | "mounts">> {
    const { docker, report } = this.#setting;
    const snapshotId = snapshotIdOf(origin);
    let [base, workspace] = await Promise.all([disk.find("base"), disk.find("workspace")]);
    if (!base && !workspace && snapshotId !== null) base = await this.#snapshots.claim(disk, snapshotId);
    if (base) await this.#snapshots.fill(disk, base);
    const chosen = origin && "imageId" in origin ? await imageLabels(origin.imageId) : {};
    const labels = (base ?? workspace)?.labels ?? chosen;
    const image = (await imageFrom(docker, labels, report)) ?? (await this.prepareImage(null));
    return { image, mounts: disk.mounts(labels, { isSeeded: !base }) };
  }
}
