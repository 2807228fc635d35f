import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { cachedDebianArchive, copyNodeInto } from "./docker-engine-image.ts";
import { requires } from "./requirements.ts";

const run = promisify(execFile);

const IMAGE = "nightjar-test-base:latest";
const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

export interface DockerEngine {
  /** The value for DOCKER_HOST. */
  host: string;
  /** The value for NIGHTJAR_SANDBOX_IMAGE: Debian with Node, npm, git, curl and ripgrep. */
  image: string;
  /** Runs the docker command against this engine, and resolves with what it printed. */
  docker(...args: string[]): Promise<string>;
  /** Ends the engine and its containers, and removes all its data. */
  stop(): Promise<void>;
}

/** For `describe.runIf`. Says why when the answer is no. */
export function canRunDockerEngine(): boolean {
  if (process.geteuid?.() !== 0) {
    console.warn("Skipping the tests on a Docker engine: only root can start a private one.");
    return false;
  }
  const isInstalled = (program: string): boolean =>
    spawnSync("sh", ["-c", `command -v ${program}`], { env: { PATH } }).status === 0;
  return requires("docker.io and debootstrap", ["docker", "dockerd", "debootstrap"].every(isInstalled));
}

/** A real engine with its own data, socket and empty network namespace. It leaves the machine's own alone. */
export async function startDockerEngine(): Promise<DockerEngine> {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-docker-"));
  const host = `unix://${folder}/docker.sock`;
  const env = { PATH, DOCKER_HOST: host, DOCKER_CONFIG: join(folder, "client") };
  const daemon = await startDaemon(folder, host);
  const stop = async (): Promise<void> => {
    await daemon.stop();
    await rm(folder, { recursive: true, force: true });
  };
  try {
    const nodeRoot = join(folder, "node");
    const [debian] = await Promise.all([cachedDebianArchive(), copyNodeInto(nodeRoot), daemon.ready]);
    const importImage = `cp "$1" "$2.tar" && tar -C "$2" -rf "$2.tar" usr && docker import - "$3" <"$2.tar"`;
    await run("sh", ["-c", importImage, "sh", debian, nodeRoot, IMAGE], { env });
    const docker = async (...args: string[]): Promise<string> =>
      (await run("docker", args, { env })).stdout.trim();
    return { host, image: IMAGE, docker, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startDaemon(
  folder: string,
  host: string,
): Promise<{ ready: Promise<void>; stop(): Promise<void> }> {
  const configFile = join(folder, "daemon.json");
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
  };
  await writeFile(configFile, JSON.stringify(config));
  // The death signal ends the engine even when the test process is killed.
  const command = ["--pdeathsig", "TERM", "unshare", "--net", "dockerd", "--config-file", configFile];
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
  return { ready, stop };
}
