import { createHash } from "node:crypto";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import Docker from "dockerode";
import { checkConfinement } from "../confinement.ts";
import {
  type DriverOptions,
  HOME_DIR,
  type Sandbox,
  type SandboxDriver,
  type SandboxSpec,
  STATE_DIR,
} from "../contract.ts";
import { checkDiskId } from "../disk-id.ts";
import { linkSandbox } from "../link/linked-sandbox.ts";
import { confine, stopIfLinked } from "./confinement.ts";
import { guestCommand, launchContainer, removeContainer } from "./container.ts";
import { ask, describeEngine, type EngineInfo, engineCaveats, unlessStatus } from "./engine.ts";
import { ensureGuestImage } from "./images.ts";
import { resourcesFor } from "./resources.ts";
import { chooseRuntime, probeRuntime, type Runtime, runtimeCaveats } from "./runtime.ts";

const INSTALLATION_LABEL = "nightjar.installation";
const DISK_LABEL = "nightjar.disk";
/** A volume each, since only recent engines can mount part of one. */
const DISK_FOLDERS = { workspace: WORKSPACE_DIR, home: HOME_DIR, state: STATE_DIR };

interface Setting {
  docker: Docker;
  engine: EngineInfo;
  runtime: Runtime;
  options: DriverOptions;
  findImage(): Promise<string>;
}

export async function createDockerDriver(options: DriverOptions): Promise<SandboxDriver> {
  const docker = new Docker();
  const engine = await describeEngine(docker);
  const name = chooseRuntime(engine, options.dockerRuntime ?? null);
  const findImage = imageFinder(docker, options);
  const runtime = await probeRuntime(docker, name, await findImage());
  return new DockerDriver({ docker, engine, runtime, options, findImage });
}

/** Looked for at each start, since images get pruned. Starts that overlap share one build. */
function imageFinder(docker: Docker, { image, onProgress = () => {} }: DriverOptions): Setting["findImage"] {
  let finding: Promise<string> | undefined;
  return () => {
    finding ??= ensureGuestImage(docker, image, onProgress).finally(() => {
      finding = undefined;
    });
    return finding;
  };
}

class DockerDriver implements SandboxDriver {
  readonly name = "docker";
  readonly confines: boolean;
  readonly caveats: string[];
  readonly #docker: Docker;
  readonly #options: DriverOptions;
  readonly #setting: Setting;

  constructor(setting: Setting) {
    const { engine, runtime } = setting;
    this.#docker = setting.docker;
    this.#options = setting.options;
    this.#setting = setting;
    this.confines = runtime.confines;
    this.caveats = [...engineCaveats(engine), ...runtimeCaveats(runtime)];
  }

  async start({ diskId, limits, egress, confinement }: SandboxSpec): Promise<Sandbox> {
    const { engine, runtime, findImage } = this.#setting;
    const labels = this.#labels(diskId);
    const walls = checkConfinement(confinement);
    if (walls && !this.confines) throw new Error(`The runtime ${runtime.name} cannot confine paths.`);
    const [image] = await Promise.all([findImage(), this.#removeContainers(diskId)]);
    const hostConfig = { ...resourcesFor(limits, engine, runtime), Runtime: runtime.name };
    const spec = { image, labels, hostConfig, command: guestCommand(runtime), mounts: this.#volumes(diskId) };
    const guest = await launchContainer(
      this.#docker,
      walls ? await confine(this.#docker, spec, walls) : spec,
    );
    const memoryMb = runtime.isGvisor ? limits.memoryMb : undefined;
    const sandbox = await linkSandbox({ ...guest, memoryMb }, egress);
    if (walls) await stopIfLinked(sandbox, walls);
    return sandbox;
  }

  async listDisks(): Promise<string[]> {
    const label = [`${INSTALLATION_LABEL}=${this.#options.installationId}`];
    const { Volumes } = await ask(this.#docker.listVolumes({ filters: { label } }));
    return [...new Set((Volumes ?? []).flatMap(({ Labels }) => Labels[DISK_LABEL] ?? []))];
  }

  async removeDisk(diskId: string): Promise<void> {
    await this.#removeContainers(diskId);
    for (const { Source } of this.#volumes(diskId)) {
      await ask(this.#docker.getVolume(Source).remove()).catch(unlessStatus(404));
    }
  }

  async #removeContainers(diskId: string): Promise<void> {
    const label = Object.entries(this.#labels(diskId)).map(([name, value]) => `${name}=${value}`);
    const containers = await ask(this.#docker.listContainers({ all: true, filters: { label } }));
    await Promise.all(containers.map(({ Id }) => removeContainer(this.#docker.getContainer(Id))));
  }

  #labels(diskId: string): Record<string, string> {
    return { [INSTALLATION_LABEL]: this.#options.installationId, [DISK_LABEL]: checkDiskId(diskId) };
  }

  #volumes(diskId: string): Docker.MountSettings[] {
    const installation = createHash("sha256").update(this.#options.installationId).digest("hex").slice(0, 12);
    return Object.entries(DISK_FOLDERS).map(([name, Target]) => ({
      Type: "volume",
      Source: `nightjar-${installation}-${diskId}-${name}`,
      Target,
      // The engine makes a missing volume with the container, so none can exist without its labels.
      VolumeOptions: { NoCopy: false, Labels: this.#labels(diskId) } as Docker.MountSettings["VolumeOptions"],
    }));
  }
}
