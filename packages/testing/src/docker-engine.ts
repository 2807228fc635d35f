import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import type { AddressInfo, Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import which from "which";
import { layOutImage, suitOldGvisor } from "./docker-engine-image.ts";
import { requires } from "./requirements.ts";

const IMAGE = "nightjar-test-base:latest";
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

/** An engine would use the machine's containerd if it saw its socket, and writes to /run and /etc/docker. */
const RUN_APART = `
  mount -t tmpfs tmpfs /run && { test ! -d /etc/docker || mount -t tmpfs tmpfs /etc/docker; } &&
  exec dockerd --config-file "$1"`;

/** Brings up the loopback of the engine's own namespace. Not every machine has `ip`, and git brings Perl. */
const RAISE_LOOPBACK =
  'socket(S, 2, 2, 0) && ioctl(S, 0x8914, my $lo = pack("Z16 s x22", "lo", 1)) or die $!';
const HAND_OVER_LISTENER = `
  const server = require("node:net").createServer();
  server.listen(0, process.argv[1], () => process.send("", server, () => server.close()));`;

export interface DockerEngine {
  /** The value for DOCKER_HOST. */
  host: string;
  /** The value for NIGHTJAR_SANDBOX_IMAGE: bash and the common tools, Node, npm, git and curl. */
  image: string;
  /** Runs the docker command against this engine, and resolves with what it printed. */
  docker(...args: string[]): Promise<string>;
  /** For `nsenter --net`. */
  networkNamespace: string;
  /** Has `server` listen in the engine's own network, by default on its loopback. Resolves with the port. */
  serve(server: Server, address?: string): Promise<number>;
  /** Ends the engine and its containers, and removes all its data. */
  stop(): Promise<void>;
}

interface Daemon {
  pid: number;
  ready: Promise<void>;
  stop(): Promise<void>;
}

function findProgram(name: string): string | null {
  return which.sync(name, { path: PATH, nothrow: true });
}

function findGvisor(): string | null {
  return findProgram("cc") && findProgram("runsc");
}

/** For `describe.runIf`. Says why when the answer is no. */
export function canRunDockerEngine(): boolean {
  const canStart = process.geteuid?.() === 0 && ["docker", "dockerd"].every(findProgram);
  return requires("Docker Engine, and root to start a private one", canStart);
}

/** Whether the engine will have gVisor, as the runtime `runsc`. */
export function canRunGvisor(): boolean {
  return canRunDockerEngine() && requires("gVisor's runsc, and a C compiler", findGvisor() !== null);
}

/** A real engine with its own data, socket and empty network namespace. It leaves the machine's own alone. */
export async function startDockerEngine(): Promise<DockerEngine> {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-docker-"));
  const host = `unix://${folder}/docker.sock`;
  const client = execa({
    extendEnv: false,
    env: { PATH, DOCKER_HOST: host, DOCKER_CONFIG: join(folder, "client") },
  });
  const daemon = await startDaemon(folder, host);
  const stop = async (): Promise<void> => {
    await daemon.stop();
    await rm(folder, { recursive: true, force: true });
  };
  try {
    const root = join(folder, "image");
    await Promise.all([layOutImage(root), daemon.ready]);
    if (findGvisor() !== null) await suitOldGvisor(root);
    await client("bash", ["-o", "pipefail", "-c", 'tar -C "$0" -c . | docker import - "$1"', root, IMAGE]);
    const docker = async (...args: string[]): Promise<string> => (await client("docker", args)).stdout;
    const networkNamespace = `/proc/${daemon.pid}/ns/net`;
    const serve: DockerEngine["serve"] = (server, address = "127.0.0.1") =>
      serveIn(networkNamespace, server, address);
    return { host, image: IMAGE, docker, networkNamespace, serve, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function serveIn(networkNamespace: string, server: Server, address: string): Promise<number> {
  const namespace = `--net=${networkNamespace}`;
  await execa("nsenter", [namespace, "perl", "-e", RAISE_LOOPBACK]);
  const child = spawn("nsenter", [namespace, process.execPath, "-e", HAND_OVER_LISTENER, address], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const exited = once(child, "exit");
  const [, listener] = await once(child, "message");
  await Promise.all([once(server.listen(listener), "listening"), exited]);
  return (server.address() as AddressInfo).port;
}

async function startDaemon(folder: string, host: string): Promise<Daemon> {
  const configFile = join(folder, "daemon.json");
  const runsc = findGvisor();
  const config = {
    "data-root": join(folder, "data"),
    "exec-root": join(folder, "run"),
    pidfile: join(folder, "docker.pid"),
    hosts: [host],
    bridge: "none",
    iptables: false,
    ip6tables: false,
    "ip-forward": false,
    "ip-masq": false,
    "shutdown-timeout": 1,
    runtimes: runsc === null ? {} : { runsc: { path: runsc, runtimeArgs: ["--network=none"] } },
  };
  await writeFile(configFile, JSON.stringify(config));
  // The death signal ends the engine even when the test process is killed.
  const command = [
    "--pdeathsig",
    "TERM",
    "unshare",
    "--net",
    "--mount",
    "sh",
    "-c",
    RUN_APART,
    "sh",
    configFile,
  ];
  const daemon = spawn("setpriv", command, { env: { PATH }, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(daemon, "exit");
  let log = "";
  const ready = new Promise<void>((resolve, reject) => {
    daemon.stderr.on("data", (chunk: Buffer) => {
      log = `${log.slice(-2000)}${chunk}`;
      if (log.includes("API listen on")) resolve();
    });
    exited.then(() => reject(new Error(`The Docker engine did not start:\n${log}`)), reject);
  });
  const stop = async (): Promise<void> => {
    daemon.kill("SIGTERM");
    await exited;
  };
  return { pid: daemon.pid as number, ready, stop };
}
