import { existsSync } from "node:fs";
import { access, constants, mkdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { newCheckDiskId } from "../check-disks.ts";
import type { DriverOptions, ImageSource, Sandbox, SandboxDriver, SandboxSpec } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import type { LinkTiming } from "../link/link.ts";
import { linkSandbox } from "../link/linked-sandbox.ts";
import { userFor } from "../sandbox-user.ts";
import { SnapshotFolders } from "../snapshot-folders.ts";
import { refuseImage, snapshotIdOf } from "../snapshots.ts";
import { type Accelerator, KVM_DEVICE, QEMU } from "./arguments.ts";
import { FILE_FORMAT } from "./disk.ts";
import { checkMachine, fingerprintOf, microvmImageFolder, readManifest } from "./image.ts";
import { bootMachine, type Launch } from "./machine.ts";
import { run } from "./programs.ts";

const BOOT_TIMEOUT_MS = 300_000;
const PROBE = { bootTimeoutMs: 15_000, limits: { memoryMb: 256, cpus: 1, processes: 64 } };
const EMULATED_TIMING: LinkTiming = { pingIntervalMs: 20_000, graceMs: 60_000 };
const GROUP_READ_WRITE = 0o060;

const EMULATED_CAVEAT =
  "The processor is emulated, so commands are many times slower, and QEMU does not count emulation as a security boundary.";
const SAME_USER_CAVEAT = "QEMU runs as the service's user, so a flaw in QEMU would expose the data folder.";

export async function createMicrovmDriver(options: DriverOptions): Promise<SandboxDriver> {
  checkMachine();
  await run(QEMU, ["-version"]);
  const image = microvmImageFolder(options);
  await readManifest(image);
  const root = resolve(options.dataDir, "microvm");
  await mkdir(join(root, "disks"), { recursive: true, mode: 0o700 });
  const folders = new SnapshotFolders(root, FILE_FORMAT);
  const placeOf = (diskId: string): Pick<Launch, "image" | "diskFolder" | "user"> => ({
    image,
    diskFolder: folders.diskPath(diskId),
    user: userFor(diskId),
  });
  const removeDisk = (diskId: string): Promise<void> => folders.removeDisk(diskId);

  // The device can exist and still hang every VM, as under some nested virtualisation.
  const probeKvm = async (): Promise<void> => {
    await checkKvmDevice();
    const diskId = newCheckDiskId();
    await bootMachine({ ...placeOf(diskId), ...PROBE, accelerator: "kvm" }).finally(() => removeDisk(diskId));
  };
  const { accelerator, caveats } = await chooseAccelerator(options.microvmAccel ?? "auto", probeKvm);
  const running = new Map<string, Sandbox>();
  return {
    name: "microvm",
    confines: true,
    caveats: process.geteuid?.() === 0 ? caveats : [...caveats, SAME_USER_CAVEAT],
    hasImages: false,
    async prepareImage(source: ImageSource | null): Promise<string> {
      refuseImage(source, "the microVM");
      return fingerprintOf(image);
    },
    async start({ diskId, egress, ...spec }: SandboxSpec): Promise<Sandbox> {
      // Another worker's VM can only be killed, which loses what it has not yet written.
      await running.get(diskId)?.stop();
      await folders.restore(diskId, snapshotIdOf(spec.origin));
      const guest = await bootMachine({
        ...placeOf(diskId),
        ...spec,
        accelerator,
        bootTimeoutMs: BOOT_TIMEOUT_MS,
      });
      const sandbox = await linkSandbox(guest, egress, accelerator === "tcg" ? EMULATED_TIMING : undefined);
      running.set(diskId, sandbox);
      void sandbox.closed
        .then(() => sandbox.stop())
        .then(() => running.get(diskId) === sandbox && running.delete(diskId));
      return sandbox;
    },
    saveSnapshot: (diskId, sandbox, snapshotId) => folders.save(diskId, sandbox, snapshotId),
    listSnapshots: () => folders.list(),
    removeSnapshot: (snapshotId) => folders.remove(snapshotId),
    listDisks: () => folders.listDisks(),
    removeDisk,
  };
}

async function chooseAccelerator(
  wanted: Accelerator | "auto",
  probeKvm: () => Promise<void>,
): Promise<{ accelerator: Accelerator; caveats: string[] }> {
  if (wanted === "tcg") return { accelerator: "tcg", caveats: [EMULATED_CAVEAT] };
  try {
    await probeKvm();
    return { accelerator: "kvm", caveats: [] };
  } catch (error) {
    const problem = `KVM does not work here: ${messageOf(error)}`;
    if (wanted === "kvm") throw new Error(problem);
    return { accelerator: "tcg", caveats: [problem, EMULATED_CAVEAT] };
  }
}

async function checkKvmDevice(): Promise<void> {
  if (!existsSync(KVM_DEVICE)) {
    throw new Error(
      `there is no ${KVM_DEVICE}. Turn virtualisation on, in the firmware or for this cloud machine.`,
    );
  }
  await access(KVM_DEVICE, constants.R_OK | constants.W_OK).catch(() => {
    throw new Error(`this user may not open ${KVM_DEVICE}. Add it to the group kvm.`);
  });
  const { mode } = await stat(KVM_DEVICE);
  const isShared = (mode & GROUP_READ_WRITE) === GROUP_READ_WRITE;
  if (process.geteuid?.() === 0 && !isShared) {
    throw new Error(
      `only root may open ${KVM_DEVICE}, and QEMU is not root. Give it the group kvm and mode 0660.`,
    );
  }
}
