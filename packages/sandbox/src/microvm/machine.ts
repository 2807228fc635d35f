import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, chown, mkdtemp, open, rm, writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { join } from "node:path";
import { messageOf, withDeadline } from "../deadline.ts";
import { Diagnostics, type GuestProcess } from "../link/linked-sandbox.ts";
import { recordSandbox } from "../sandbox-init.ts";
import type { SandboxUser } from "../sandbox-user.ts";
import {
  type Accelerator,
  descriptorOf,
  FILES,
  privilegeOptions,
  QEMU,
  qemuOptions,
  SOCKETS,
} from "./arguments.ts";
import { makeEmptyDisk, prepareDisk } from "./disk.ts";
import { IMAGE_FILES } from "./image.ts";
import { type BootSpec, initramfsFor } from "./initramfs.ts";

const SYNC_TIMEOUT_MS = 60_000;
/** What the init prints once it has synced the disk. QEMU's exit code is the same after a panic. */
const SYNCED = 0x06;
const CLOCK_INTERVAL_MS = 30_000;

export interface Launch extends BootSpec {
  image: string;
  diskFolder: string;
  user: SandboxUser;
  accelerator: Accelerator;
  bootTimeoutMs: number;
}

/** Resolves once the guest has spoken. The VM would drop what was sent to it before. */
export async function bootMachine(launch: Launch): Promise<GuestProcess> {
  const { qemu, exited, diagnostics, link, control } = await startQemu(launch);
  let isSynced = false;
  qemu.stdout?.on("data", (chunk: Buffer) => {
    isSynced ||= chunk.includes(SYNCED);
  });
  const kill = async (): Promise<void> => {
    qemu.kill("SIGKILL");
    link.destroy();
    await exited;
  };
  try {
    if (qemu.pid !== undefined) await recordSandbox(launch.diskFolder, qemu.pid);
    const spoke = new Promise((done) => link.once("readable", done));
    await withDeadline(Promise.race([spoke, exited]), { ms: launch.bootTimeoutMs, what: "Booting" });
    if (link.readableLength === 0) throw new Error("");
  } catch (error) {
    await kill();
    throw new Error(`The VM did not start: ${`${messageOf(error)} ${diagnostics}`.trim() || "QEMU exited."}`);
  }
  const clock = setInterval(
    () => control.write(`${Math.round(Date.now() / 1000)}\n`),
    CLOCK_INTERVAL_MS,
  ).unref();
  void exited.then(() => clearInterval(clock));
  const end = async (): Promise<void> => {
    control.destroy();
    await withDeadline(exited, { ms: SYNC_TIMEOUT_MS, what: "Syncing the disk" }).finally(kill);
    if (!isSynced) throw new Error("The VM ended before it had synced its disk.");
  };
  return { transport: { input: link, output: link }, diagnostics, end };
}

interface Started extends Record<(typeof SOCKETS)[number], Socket> {
  qemu: ChildProcess;
  exited: Promise<unknown>;
  diagnostics: Diagnostics;
}

async function startQemu(launch: Launch): Promise<Started> {
  const { image, diskFolder, user, accelerator, limits } = launch;
  const task = await prepareDisk(diskFolder);
  await using cleanUp = new AsyncDisposableStack();
  // Removed once QEMU holds the files, so that their room comes back however it ends.
  const temporary = await mkdtemp(join(diskFolder, "boot-"));
  cleanUp.defer(() => rm(temporary, { recursive: true, force: true }));
  const paths: Record<(typeof FILES)[number], string> = {
    kernel: join(image, IMAGE_FILES.kernel),
    root: join(image, IMAGE_FILES.root),
    task,
    initramfs: join(temporary, "initramfs"),
    scratch: join(temporary, "scratch"),
  };
  await writeFile(paths.initramfs, await initramfsFor(image, launch));
  await makeEmptyDisk(paths.scratch);
  for (const path of [paths.task, paths.initramfs, paths.scratch]) {
    await chmod(path, 0o600);
    if (user.borrowed) await chown(path, user.uid, user.gid);
  }
  const descriptors: number[] = [];
  for (const name of FILES) descriptors.push(cleanUp.use(await open(paths[name])).fd);

  const command = [...privilegeOptions(user, accelerator), "--", QEMU, ...qemuOptions(limits, accelerator)];
  const qemu = spawn("setpriv", command, {
    cwd: "/",
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "pipe", "pipe", ...SOCKETS.map(() => "pipe" as const), ...descriptors],
    // Ctrl-C is for the worker, which then stops its sandboxes in order.
    detached: true,
  });
  await once(qemu, "spawn");
  const diagnostics = new Diagnostics();
  for (const output of [qemu.stdout, qemu.stderr])
    output?.on("data", (chunk: Buffer) => diagnostics.add(chunk));
  const socket = (name: (typeof SOCKETS)[number]): Socket =>
    (qemu.stdio.at(descriptorOf(name)) as Socket).on("error", () => {});
  const exited = new Promise((done) => qemu.on("close", done));
  return { qemu, exited, diagnostics, link: socket("link"), control: socket("control").resume() };
}
