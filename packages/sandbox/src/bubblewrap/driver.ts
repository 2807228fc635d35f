import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { checkConfinement } from "../confinement.ts";
import type { DriverOptions, Sandbox, SandboxDriver, SandboxSpec } from "../contract.ts";
import { checkDiskId, isDiskId } from "../disk-id.ts";
import { Diagnostics, type GuestProcess, linkSandbox } from "../link/linked-sandbox.ts";
import {
  FILTER_FD,
  INFO_FD,
  type Launch,
  LINK_FD,
  OPTIONS_FD,
  sandboxCommand,
  sandboxOptions,
} from "./arguments.ts";
import { endSandboxOn, prepareDisk, recordSandbox, removeTree, userFor } from "./disk.ts";
import { planHostView } from "./host-view.ts";
import { prepareRuntime } from "./runtime.ts";
import { systemCallFilter } from "./system-calls.ts";

const CAVEATS = [
  "Memory is checked twice a second, so a command can pass the limit before it is killed.",
  "CPU use is not limited.",
];
const UNFILTERED_CAVEAT = "System calls are not filtered on this kind of processor.";
const UNSIZED_CAVEAT = "This bubblewrap cannot limit the size of /dev/shm.";

const SANDBOX_INFO = z.object({ "child-pid": z.int().min(2) });

export async function createBubblewrapDriver(options: DriverOptions): Promise<SandboxDriver> {
  if (process.platform !== "linux") throw new Error("It runs on Linux only.");
  const root = resolve(options.dataDir, "sandboxes");
  const disks = join(root, "disks");
  const diskPath = (diskId: string): string => join(disks, checkDiskId(diskId));
  await mkdir(disks, { recursive: true, mode: 0o700 });
  const canSizeTmpfs = await acceptsOptions(["--size", "1", "--tmpfs", "/"]);
  const filter = systemCallFilter(process.arch);
  return {
    name: "bubblewrap",
    confines: true,
    caveats: [CAVEATS, canSizeTmpfs ? [] : UNSIZED_CAVEAT, filter ? [] : UNFILTERED_CAVEAT].flat(),
    async start({ diskId, limits, egress, ...spec }: SandboxSpec): Promise<Sandbox> {
      const confinement = checkConfinement(spec.confinement);
      const disk = diskPath(diskId);
      const user = userFor(diskId);
      // Planned each time, since a folder to hide may not have existed before.
      const hiddenFolders = [options.dataDir, ...options.hiddenFolders];
      const view = planHostView({
        home: homedir(),
        nodePath: process.execPath,
        env: process.env,
        hiddenFolders,
      });
      const runtime = await prepareRuntime(join(root, "runtime"), view.nodePrefix);
      await prepareDisk(disk, user);
      const launch = { disk, runtime, view, user, limits, canSizeTmpfs, confinement, filter };
      return linkSandbox(await launchGuest(launch), egress);
    },
    async listDisks(): Promise<string[]> {
      return existsSync(disks) ? (await readdir(disks)).filter(isDiskId) : [];
    },
    async removeDisk(diskId: string): Promise<void> {
      await endSandboxOn(diskPath(diskId));
      await removeTree(diskPath(diskId));
    },
  };
}

/** bubblewrap reads its options in order, and starts nothing once it has printed its version. */
function acceptsOptions(options: string[]): Promise<boolean> {
  return new Promise((done) => execFile("bwrap", [...options, "--version"], (error) => done(error === null)));
}

async function launchGuest(launch: Launch): Promise<GuestProcess> {
  const options = sandboxOptions(launch);
  const child = spawn("bwrap", ["--args", `${OPTIONS_FD}`, "--", ...sandboxCommand(launch)], {
    // Commands may be able to read the environment of bubblewrap's init.
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe", "pipe", "pipe"],
    // Ctrl-C is for the worker, which then stops its sandboxes in order.
    detached: true,
  });
  await once(child, "spawn");
  const closed = new Promise((done) => child.on("close", done));
  const diagnostics = new Diagnostics();
  child.stderr?.on("data", (chunk: Buffer) => diagnostics.add(chunk));
  const socket = (child.stdio[LINK_FD] as Socket).on("error", () => {});
  const feed = (fd: number, content: string | Buffer): void =>
    void (child.stdio.at(fd) as Socket)
      .on("error", () => {})
      .resume()
      .end(content);
  feed(OPTIONS_FD, `${options.join("\0")}\0`);
  feed(FILTER_FD, launch.filter ?? "");
  const kill = async (): Promise<void> => {
    child.kill("SIGKILL");
    socket.destroy();
    await closed;
  };
  try {
    const info = SANDBOX_INFO.parse(await json(child.stdio[INFO_FD] as Socket));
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
    throw new Error(`The sandbox did not start: ${diagnostics.toString() || error}`);
  }
}
