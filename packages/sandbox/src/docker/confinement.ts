import type Docker from "dockerode";
import { cannotConfine, foldersToPin } from "../confinement.ts";
import type { Confinement, Sandbox } from "../contract.ts";
import type { ContainerSpec } from "./container.ts";
import { ask } from "./engine.ts";

/** Holds a second view of the volumes, for the mounts that pin folders. It is masked once they are made. */
const PINS_DIR = "/opt/nightjar/pins";
const RESOLVE = { maxOutputBytes: 8 * 1024 * 1024, timeoutMs: 120_000 };

/** The runtime mounts these after it has left the machine's root behind, and makes no path that is missing. */
export async function confine(
  docker: Docker,
  spec: ContainerSpec,
  walls: Confinement,
): Promise<ContainerSpec> {
  const { ReadonlyPaths, MaskedPaths } = await defaultsOf(docker, spec.image, spec.labels);
  const pins = spec.mounts
    .flatMap(({ Target }) => foldersToPin(walls, Target))
    .map((path) => PINS_DIR + path);
  const views = spec.mounts.map((mount) => ({ ...mount, Target: PINS_DIR + mount.Target, ReadOnly: true }));
  return {
    ...spec,
    mounts: [...spec.mounts, ...views],
    hostConfig: {
      ...spec.hostConfig,
      // Parents first, since each is bound with all the mounts below it.
      ReadonlyPaths: [...(ReadonlyPaths ?? []), ...pins.toReversed(), ...walls.readOnly],
      MaskedPaths: [...(MaskedPaths ?? []), PINS_DIR, ...walls.masked],
    },
  };
}

/** Our lists replace the engine's, which guard /proc and grow with its versions. Only a container shows them. */
export async function defaultsOf(
  docker: Docker,
  Image: string,
  Labels: ContainerSpec["labels"],
): Promise<Docker.HostConfig> {
  const container = await ask(docker.createContainer({ Image, Labels, Entrypoint: ["true"] }));
  try {
    return (await ask(container.inspect())).HostConfig;
  } finally {
    await ask(container.remove({ v: true }));
  }
}

/** The runtime follows a link, and would leave the path itself free to be replaced. */
export async function stopIfLinked(sandbox: Sandbox, { readOnly, masked }: Confinement): Promise<void> {
  const paths = [...readOnly, ...masked];
  try {
    const argv = ["xargs", "-0", "readlink", "--canonicalize-missing", "--zero", "--"];
    const { stdout } = await sandbox.exec({ ...RESOLVE, argv, stdin: Buffer.from(paths.join("\0")) });
    const realPaths = stdout.toString().split("\0");
    const linked = paths.find((path, index) => path !== realPaths[index]);
    if (linked !== undefined) throw cannotConfine(linked, "it leads through a link");
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}
