import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Policy } from "@nightjar/policy";
import type { Repo, ServiceSettings, Variables } from "@nightjar/protocol";
import {
  type Confinement,
  type Egress,
  EgressRefusedError,
  type Sandbox,
  type SandboxDriver,
  SandboxLostError,
  type SandboxSpec,
} from "@nightjar/sandbox";
import type { Logger } from "pino";
import { v7 as newId } from "uuid";
import { z } from "zod";
import type { Folders } from "./folders.ts";

const PARKED_PER_SLOT = 2;

const UNCONFINED: Confinement = { readOnly: [], masked: [] };

const NO_NETWORK: Egress = {
  connect: () => Promise.reject(new EgressRefusedError("The network is closed while the task waits.")),
};

/** How commands find the pinned versions that were installed on a disk. */
export const Toolchain = z.object({ path: z.array(z.string()), variables: z.record(z.string(), z.string()) });
export type Toolchain = z.infer<typeof Toolchain>;

export type Size = Pick<Repo, "cpus" | "memoryMb">;

/** What an idle disk's marker holds. */
type Kept = Pick<StartedDisk, "confinement" | "toolchain">;

export interface StartedDisk {
  diskId: string;
  sandbox: Sandbox;
  /** A sandbox can outlive a lease, so its connections go to whichever holds it now. */
  route: { egress: Egress };
  confinement: Confinement;
  toolchain: Toolchain;
  /** Every command's. Set when the sandbox is opened for the agent. */
  variables?: Variables;
  /** The policy that the confinement is known to suit, and the settings that it was made from. */
  suits?: { policy: Policy; settings: string };
  /** What the model has yet to hear of the confinement. */
  untold?: string;
}

/** A disk can be used again only if its files are those of the task's latest checkpoint. */
export interface DiskState {
  diskId: string;
  checkpointSeq: number;
}

interface Parked {
  started: StartedDisk;
  checkpointSeq: number;
  timer: NodeJS.Timeout;
}

export function taskOfDisk(diskId: string): string {
  return diskId.replace(/\..*/, "");
}

function markerName({ diskId, checkpointSeq }: DiskState): string {
  return `${diskId}@${checkpointSeq}`;
}

export function diskOfMarker(marker: string): string {
  return marker.replace(/@.*/, "");
}

/**
 * Starts sandboxes and keeps their disks between leases. A disk is marked idle only once its sandbox has
 * stopped cleanly, so one that a dead or frozen worker had is never used again.
 */
export class Disks {
  readonly driver: SandboxDriver;
  readonly #settings: ServiceSettings;
  readonly #folders: Folders;
  readonly #logger: Logger;
  readonly #parked = new Map<string, Parked>();
  readonly #inUse = new Set<string>();
  readonly #shelving = new Map<string, Promise<void>>();

  constructor(driver: SandboxDriver, settings: ServiceSettings, folders: Folders, logger: Logger) {
    this.driver = driver;
    this.#settings = settings;
    this.#folders = folders;
    this.#logger = logger;
  }

  isInUse(diskId: string): boolean {
    return this.#inUse.has(diskId);
  }

  startFresh(taskId: string, size: Size, from: Pick<SandboxSpec, "origin" | "sudo">): Promise<StartedDisk> {
    const kept = { confinement: UNCONFINED, toolchain: { path: [], variables: {} } };
    return this.#start(`${taskId}.${newId().slice(-8)}`, size, kept, from);
  }

  /** The sandbox that was left running for the task, with its processes. */
  unpark({ diskId, checkpointSeq }: DiskState): StartedDisk | null {
    const parked = this.#parked.get(diskId);
    if (parked?.checkpointSeq !== checkpointSeq) return null;
    clearTimeout(parked.timer);
    this.#parked.delete(diskId);
    return parked.started;
  }

  /** A new sandbox on the task's idle disk, confined as the last one was, since the agent has written to that disk. */
  async restart(state: DiskState, size: Size): Promise<StartedDisk | null> {
    await this.#shelving.get(state.diskId);
    const marker = markerName(state);
    const kept = await readFile(this.#folders.path("idle-disks", marker), "utf8")
      .then((text): Kept => JSON.parse(text))
      .catch(() => null);
    if (!(await this.claim(marker)) || !kept) return null;
    const isThere = (await this.driver.listDisks()).includes(state.diskId);
    return isThere ? this.#start(state.diskId, size, kept) : null;
  }

  /** Mounts are made only at a start, so this is a new sandbox on the same disk. */
  async confine(
    { diskId, sandbox, toolchain }: StartedDisk,
    size: Size,
    confinement: Confinement,
  ): Promise<StartedDisk> {
    await sandbox.stop();
    if (!sandbox.stoppedCleanly) throw new SandboxLostError("The sandbox did not stop cleanly.");
    return this.#start(diskId, size, { confinement, toolchain });
  }

  async saveSnapshot({ diskId, sandbox }: StartedDisk, snapshotId: string): Promise<void> {
    await this.driver.saveSnapshot(diskId, sandbox, snapshotId);
    this.#inUse.delete(diskId);
  }

  /** Their tasks rebuild them from the log. False when one is in use. */
  async removeIfAllIdle(diskIds: string[]): Promise<boolean> {
    const markers = (await this.#folders.list("idle-disks")).filter((marker) =>
      diskIds.includes(diskOfMarker(marker)),
    );
    if (markers.length < diskIds.length) return false;
    for (const marker of markers) {
      if (!(await this.claim(marker))) return false;
      await this.driver.removeDisk(diskOfMarker(marker));
    }
    return true;
  }

  /** Removing a marker succeeds for one caller only, also among workers that share the data folder. */
  claim(marker: string): Promise<boolean> {
    return rm(this.#folders.path("idle-disks", marker)).then(
      () => true,
      () => false,
    );
  }

  /** Leaves the sandbox running for a short grace, in case the wait is brief. */
  park(started: StartedDisk, checkpointSeq: number): void {
    const { diskId, sandbox, route } = started;
    route.egress = NO_NETWORK;
    const timer = setTimeout(() => void this.shelveParked(diskId), this.#settings.parkSeconds * 1000);
    this.#parked.set(diskId, { started, checkpointSeq, timer });
    void sandbox.closed.then(() => this.shelveParked(diskId));
    const [oldest] = this.#parked.keys();
    if (oldest && this.#parked.size > PARKED_PER_SLOT * this.#settings.concurrency)
      void this.shelveParked(oldest);
  }

  get parkedIds(): string[] {
    return [...this.#parked.keys()];
  }

  async shelveParked(diskId: string): Promise<void> {
    const parked = this.#parked.get(diskId);
    if (!parked) return;
    this.unpark({ diskId, checkpointSeq: parked.checkpointSeq });
    await this.shelve(parked.started, parked.checkpointSeq);
  }

  /** Stops the sandbox and keeps its disk for the task's next lease. */
  shelve({ diskId, sandbox, confinement, toolchain }: StartedDisk, checkpointSeq: number): Promise<void> {
    const marker = this.#folders.path("idle-disks", markerName({ diskId, checkpointSeq }));
    const shelving = this.#letGo(diskId, async () => {
      await sandbox.stop();
      // It may lack what the checkpoint has, which the next one would take for the agent's change.
      if (!sandbox.stoppedCleanly) return this.driver.removeDisk(diskId);
      await mkdir(dirname(marker), { recursive: true, mode: 0o700 });
      await writeFile(marker, JSON.stringify({ confinement, toolchain } satisfies Kept));
    }).finally(() => this.#shelving.delete(diskId));
    this.#shelving.set(diskId, shelving);
    return shelving;
  }

  discard({ diskId, sandbox }: StartedDisk): Promise<void> {
    return this.#letGo(diskId, async () => {
      await sandbox.stop();
      await this.driver.removeDisk(diskId);
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.parkedIds.map((diskId) => this.shelveParked(diskId)));
    await Promise.all(this.#shelving.values());
  }

  async #start(
    diskId: string,
    size: Size,
    { confinement, toolchain }: Kept,
    from: Pick<SandboxSpec, "origin" | "sudo"> = {},
  ): Promise<StartedDisk> {
    const { sandboxMemoryMb, sandboxCpus, sandboxProcesses: processes } = this.#settings;
    const limits = { memoryMb: size.memoryMb ?? sandboxMemoryMb, cpus: size.cpus ?? sandboxCpus, processes };
    const route = { egress: NO_NETWORK };
    const egress: Egress = { connect: (destination, signal) => route.egress.connect(destination, signal) };
    const spec = { ...from, diskId, egress, limits };
    this.#inUse.add(diskId);
    try {
      const sandbox = await this.driver.start(this.driver.confines ? { ...spec, confinement } : spec);
      return { diskId, route, confinement, toolchain, sandbox };
    } catch (error) {
      this.#inUse.delete(diskId);
      throw error;
    }
  }

  /** Never rejects: the reaper removes what is left behind. */
  async #letGo(diskId: string, cleanUp: () => Promise<void>): Promise<void> {
    await cleanUp().catch((error: unknown) =>
      this.#logger.warn({ err: error, diskId }, "could not put a disk away"),
    );
    this.#inUse.delete(diskId);
  }
}
