import { createHash } from "node:crypto";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import Docker from "dockerode";
import { z } from "zod";
import {
  type DriverOptions,
  HOME_DIR,
  type Sandbox,
  type SandboxDriver,
  type SandboxLimits,
  type SandboxSpec,
  STATE_DIR,
} from "../contract.ts";
import { checkDiskId } from "../disk-id.ts";
import { linkSandbox } from "../link/linked-sandbox.ts";
import { launchContainer, removeContainer } from "./container.ts";
import { ask, unlessStatus } from "./engine.ts";
import { ensureGuestImage } from "./images.ts";

const FIRST_ANSWER_TIMEOUT_MS = 10_000;
const INSTALLATION_LABEL = "nightjar.installation";
const DISK_LABEL = "nightjar.disk";
/** A volume each, since only recent engines can mount part of one. */
const DISK_FOLDERS = { workspace: WORKSPACE_DIR, home: HOME_DIR, state: STATE_DIR };

const ENGINE_INFO = z.object({
  OSType: z.literal("linux", "The engine must run Linux containers."),
  NCPU: z.number(),
  MemoryLimit: z.boolean(),
  SwapLimit: z.boolean(),
  CpuCfsQuota: z.boolean(),
  PidsLimit: z.boolean(),
});
type EngineInfo = z.infer<typeof ENGINE_INFO>;

export async function createDockerDriver(options: DriverOptions): Promise<SandboxDriver> {
  const docker = new Docker();
  const info = ENGINE_INFO.safeParse(await ask(docker.info(), FIRST_ANSWER_TIMEOUT_MS));
  if (!info.success) throw new Error(`The engine is not usable: ${z.prettifyError(info.error)}`);
  return new DockerDriver(docker, info.data, options);
}

class DockerDriver implements SandboxDriver {
  readonly name = "docker";
  readonly confines = false;
  readonly caveats: string[];
  readonly #docker: Docker;
  readonly #engine: EngineInfo;
  readonly #options: DriverOptions;
  #findingImage: Promise<string> | undefined;

  constructor(docker: Docker, engine: EngineInfo, options: DriverOptions) {
    this.#docker = docker;
    this.#engine = engine;
    this.#options = options;
    this.caveats = [
      engine.MemoryLimit ? [] : "This Docker engine cannot limit memory.",
      engine.SwapLimit ? [] : "This Docker engine cannot limit swap.",
      engine.CpuCfsQuota ? [] : "This Docker engine cannot limit CPU use.",
      engine.PidsLimit ? [] : "This Docker engine cannot limit the number of processes.",
    ].flat();
  }

  async start({ diskId, limits, egress }: SandboxSpec): Promise<Sandbox> {
    const labels = this.#labels(diskId);
    const [image] = await Promise.all([this.#image(), this.#removeContainers(diskId)]);
    const mounts = this.#volumes(diskId);
    const resources = resourcesFor(limits, this.#engine);
    return linkSandbox(await launchContainer(this.#docker, { image, labels, mounts, resources }), egress);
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

  /** Looked for at each start, since images get pruned. Starts that overlap share one build. */
  #image(): Promise<string> {
    const { image, onProgress = () => {} } = this.#options;
    this.#findingImage ??= ensureGuestImage(this.#docker, image, onProgress).finally(() => {
      this.#findingImage = undefined;
    });
    return this.#findingImage;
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

/** An engine refuses a container whose CPU limit it cannot enforce, and only warns of the others. */
function resourcesFor({ memoryMb, cpus, processes }: SandboxLimits, engine: EngineInfo): Docker.HostConfig {
  const memoryBytes = memoryMb * 1024 * 1024;
  return {
    Memory: memoryBytes,
    MemorySwap: memoryBytes,
    NanoCpus: engine.CpuCfsQuota ? Math.round(Math.min(cpus, engine.NCPU) * 1e9) : 0,
    PidsLimit: processes,
  };
}
