import { type Duplex, Readable } from "node:stream";
import { readFrames } from "@nightjar/guest";
import type Docker from "dockerode";
import { SHARED_MEMORY_BYTES } from "../contract.ts";
import { GUEST_NODE_FLAGS } from "../guest-bundle.ts";
import { Diagnostics, type GuestProcess } from "../link/linked-sandbox.ts";
import { ask, unlessStatus } from "./engine.ts";

const STDOUT = 1;
export const AGENT_USER = "10001:10001";
/** Only this group may run the program that makes root. docker/guest/adapt.cjs has it too. */
const SUDO_GROUP = "10002";
/** What package managers need: to own and mark any file, and to run and end helpers as other users. */
const SUDO_CAPABILITIES = [
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "SETFCAP",
  "SETGID",
  "SETUID",
];

export interface ContainerSpec {
  image: string;
  command: string[];
  labels: Record<string, string>;
  mounts: Docker.MountSettings[];
  hostConfig: Docker.HostConfig;
  /** Lets commands become root with `sudo`. No image keeps this, so a snapshot does not either. */
  sudo?: boolean;
}

const RUNTIME_DIR = "/opt/nightjar/runtime";
/** The image's variables for its own Node and libraries are set aside, and docker/guest/start.cjs puts them back. */
const INIT = `export IMAGE_NODE_OPTIONS="$NODE_OPTIONS" IMAGE_LD_PRELOAD="$LD_PRELOAD"
  unset NODE_OPTIONS LD_PRELOAD; "$@"; exit $?`;

/**
 * Bash as the init reaps orphans. Docker's own init would hold the link where commands can open it.
 * With -p it reads no BASH_ENV, whose output would land in the link. `guest` is the loader of our own glibc.
 */
export function guestCommand({ isExecuteOnly }: { isExecuteOnly: boolean }): string[] {
  const folder = `/opt/nightjar/${isExecuteOnly ? "bin" : "readable"}`;
  const node = [`${folder}/guest`, "--library-path", RUNTIME_DIR, `${RUNTIME_DIR}/program`];
  const flags = [...GUEST_NODE_FLAGS, "--openssl-config=/dev/null"];
  return [`${folder}/init`, "-pc", INIT, "init", ...node, ...flags, "/opt/nightjar/start.cjs"];
}

export async function launchContainer(docker: Docker, spec: ContainerSpec): Promise<GuestProcess> {
  const container = await ask(docker.createContainer(createOptions(spec)));
  const end = (): Promise<void> => removeContainer(container);
  let socket: Duplex | undefined;
  try {
    socket = await attachTo(container);
    await ask(container.start());
    const diagnostics = new Diagnostics();
    const stdout = Readable.from(demultiplex(socket, diagnostics), { objectMode: false });
    return { transport: { input: stdout, output: socket }, diagnostics, end };
  } catch (error) {
    socket?.destroy();
    await end().catch(() => {});
    throw error;
  }
}

export async function attachTo(container: Docker.Container): Promise<Duplex> {
  // Without an empty body, dockerode sends these options as one, and they would arrive on the guest's stdin.
  const attachment = { stream: true, stdin: true, stdout: true, stderr: true, hijack: true, _body: "" };
  return ((await ask(container.attach(attachment))) as Duplex).on("error", () => {});
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  // 409: the engine is removing it already, because its link has closed.
  await ask(container.remove({ force: true, v: true })).catch(unlessStatus(404, 409));
  await ask(container.wait({ condition: "removed" })).catch(unlessStatus(404));
}

/** dockerode's own `demuxStream` ignores backpressure, so a guest could fill the worker's memory through it. */
export async function* demultiplex(socket: Duplex, diagnostics: Diagnostics): AsyncGenerator<Buffer> {
  for await (const { kind, payload } of readFrames(socket)) {
    if (kind === STDOUT) yield payload;
    else diagnostics.add(payload);
  }
}

function createOptions(spec: ContainerSpec): Docker.ContainerCreateOptions {
  const { image, command, labels, mounts, hostConfig, sudo } = spec;
  return {
    Image: image,
    Labels: labels,
    User: AGENT_USER,
    Hostname: "sandbox",
    Entrypoint: command.slice(0, 1),
    Cmd: command.slice(1),
    // With these and AutoRemove the container goes when the link closes, even if the worker was killed.
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    HostConfig: {
      ...hostConfig,
      AutoRemove: true,
      Init: false,
      NetworkMode: "none",
      ExtraHosts: ["sandbox:127.0.0.1"],
      CapDrop: ["ALL"],
      ...(sudo
        ? { CapAdd: SUDO_CAPABILITIES, GroupAdd: [SUDO_GROUP] }
        : { SecurityOpt: ["no-new-privileges"] }),
      // Any other log driver would write the whole link to disk.
      LogConfig: { Type: "none", Config: {} },
      Mounts: mounts,
      ShmSize: SHARED_MEMORY_BYTES,
      Ulimits: [{ Name: "core", Soft: 0, Hard: 0 }, ...(hostConfig.Ulimits ?? [])],
    },
  };
}
