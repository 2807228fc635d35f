import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { checkConfinement } from "../confinement.ts";
import type { DriverOptions, ImageSource, Sandbox, SandboxDriver, SandboxSpec } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { Diagnostics, type GuestProcess, linkSandbox } from "../link/linked-sandbox.ts";
import { recordSandbox } from "../sandbox-init.ts";
import { SnapshotFolders } from "../snapshot-folders.ts";
import { refuseImage, snapshotIdOf } from "../snapshots.ts";
import {
  FILTER_FD,
  INFO_FD,
  type Launch,
  LINK_FD,
  MAPPED_FD,
  OPTIONS_FD,
  sandboxCommand,
  sandboxOptions,
  sharesUser,
} from "./arguments.ts";
import { prepareDisk } from "./disk.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { type HostView, planHostView } from "./host-view.ts";
import { FOLDER_FORMAT, isLayered, mountingCommand, userOn } from "./layers.ts";
import { prepareRuntime } from "./runtime.ts";
import { systemCallFilter } from "./system-calls.ts";

const CAVEATS = [
  "Memory is checked twice a second, so a command can pass the limit before it is killed.",
  "CPU use is not limited.",
];
const UNFILTERED_CAVEAT = "System calls are not filtered on this kind of processor.";
const UNSIZED_CAVEAT = "This bubblewrap cannot limit the size of /dev/shm.";

const ANNOUNCE_MOUNTS = ["sh", "-c", `echo >&${OPTIONS_FD} && exec "$@"`, "sh"];

const SANDBOX_INFO = z.object({ "child-pid": z.int().min(2) });

export async function createBubblewrapDriver(options: DriverOptions): Promise<SandboxDriver> {
  if (process.platform !== "linux") throw new Error("It runs on Linux only.");
  await mkdir(resolve(options.dataDir, "sandboxes", "disks"), { recursive: true, mode: 0o700 });
  // A link on the way would lead out of another process's view of the mounts.
  const root = await realpath(resolve(options.dataDir, "sandboxes"));
  const folders = new SnapshotFolders(root, FOLDER_FORMAT);
  // Planned each time, since a folder to hide may not have existed before.
  const planView = (): HostView =>
    planHostView({
      home: homedir(),
      nodePath: process.execPath,
      env: process.env,
      hiddenFolders: [options.dataDir, ...options.hiddenFolders],
    });
  // bubblewrap reads its options in order, and starts nothing once it has printed its version.
  const canSizeTmpfs = await succeeds("bwrap", ["--size", "1", "--tmpfs", "/", "--version"]);
  const isSetuid = await succeeds("sh", ["-c", 'test -u "$(command -v bwrap)"']);
  const filter = systemCallFilter(process.arch);
  return {
    name: "bubblewrap",
    confines: true,
    caveats: [CAVEATS, canSizeTmpfs ? [] : UNSIZED_CAVEAT, filter ? [] : UNFILTERED_CAVEAT].flat(),
    hasImages: false,
    async prepareImage(source: ImageSource | null): Promise<string> {
      refuseImage(source, "bubblewrap");
      return fingerprintOf(planView());
    },
    async start({ diskId, limits, egress, ...spec }: SandboxSpec): Promise<Sandbox> {
      const confinement = checkConfinement(spec.confinement);
      const disk = folders.diskPath(diskId);
      const view = planView();
      const runtime = await prepareRuntime(join(root, "runtime"), view.nodePrefix);
      await folders.restore(diskId, snapshotIdOf(spec.origin));
      const user = await userOn(disk);
      await prepareDisk(disk, user);
      const launch = { disk, runtime, view, user, limits, canSizeTmpfs, isSetuid, confinement, filter };
      return linkSandbox(await launchGuest({ ...launch, isLayered: isLayered(disk) }), egress);
    },
    saveSnapshot: (diskId, sandbox, snapshotId) => folders.save(diskId, sandbox, snapshotId),
    listSnapshots: () => folders.list(),
    removeSnapshot: (snapshotId) => folders.remove(snapshotId),
    listDisks: () => folders.listDisks(),
    removeDisk: (diskId) => folders.removeDisk(diskId),
  };
}

function succeeds(program: string, args: string[]): Promise<boolean> {
  return new Promise((done) => execFile(program, args, (error) => done(error === null)));
}

async function launchGuest(launch: Launch): Promise<GuestProcess> {
  const [program = "", ...args] = [
    ...(launch.isLayered ? [...(await mountingCommand(launch.disk)), ...ANNOUNCE_MOUNTS] : []),
    ...["bwrap", "--args", `${OPTIONS_FD}`, "--", ...sandboxCommand(launch)],
  ];
  const child = spawn(program, args, {
    cwd: launch.disk,
    // Commands may be able to read the environment of bubblewrap's init.
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe", "pipe", "pipe", "pipe"],
    // Ctrl-C is for the worker, which then stops its sandboxes in order.
    detached: true,
  });
  await once(child, "spawn");
  const closed = new Promise((done) => child.on("close", done));
  const diagnostics = new Diagnostics();
  child.stderr?.on("data", (chunk: Buffer) => diagnostics.add(chunk));
  const channel = (fd: number): Socket => child.stdio.at(fd) as Socket;
  for (const fd of [LINK_FD, OPTIONS_FD, FILTER_FD, MAPPED_FD]) channel(fd).on("error", () => {});
  const socket = channel(LINK_FD);
  const feed = (fd: number, content: string | Buffer): void => void channel(fd).resume().end(content);
  feed(FILTER_FD, launch.filter ?? "");
  const kill = async (): Promise<void> => {
    child.kill("SIGKILL");
    for (const stream of child.stdio.slice(LINK_FD)) stream?.destroy();
    await closed;
  };
  try {
    // bubblewrap waits for its options, and meanwhile the confined paths are looked up through its mounts.
    if (launch.isLayered) await Promise.race([once(channel(OPTIONS_FD), "data"), closed]);
    const options = sandboxOptions(launch, launch.isLayered ? `/proc/${child.pid}/root` : "/");
    feed(OPTIONS_FD, `${options.join("\0")}\0`);
    if (channel(INFO_FD).destroyed) throw new Error("bubblewrap exited.");
    const info = SANDBOX_INFO.parse(await json(channel(INFO_FD)));
    if (sharesUser(launch)) await mapIdsUnchanged(info["child-pid"]);
    feed(MAPPED_FD, "\n");
    const endInit = await recordSandbox(launch.disk, info["child-pid"]);
    if (!socket.writable) throw new Error("bubblewrap exited.");
    return {
      transport: { input: socket, output: socket },
      diagnostics,
      memoryMb: launch.limits.memoryMb,
      end: () => endInit().finally(kill),
    };
  } catch (error) {
    await kill();
    throw new Error(`The sandbox did not start: ${diagnostics.toString() || messageOf(error)}`);
  }
}

async function mapIdsUnchanged(pid: number): Promise<void> {
  for (const name of ["uid_map", "gid_map"]) {
    const own = await readFile(`/proc/self/${name}`, "utf8");
    await writeFile(`/proc/${pid}/${name}`, own.replace(/^ *(\d+) +\d+/gm, "$1 $1"));
  }
}
