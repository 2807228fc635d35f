import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type Docker from "dockerode";
import { type Headers, pack } from "tar-fs";
import { withDeadline } from "../deadline.ts";
import { Diagnostics } from "../link/linked-sandbox.ts";
import { AGENT_USER, attachTo, demultiplex, removeContainer } from "./container.ts";
import { ask } from "./engine.ts";
import type { Labels } from "./volumes.ts";

const COPY_TIMEOUT_MS = 30 * 60_000;
const AGENT_ID = Number.parseInt(AGENT_USER, 10);

/** A container that works on volumes. It has a disk's labels, so that it goes with the disk if the worker dies. */
export interface Chore {
  image: string;
  labels: Labels;
  mounts: Docker.MountSettings[];
}

/** Resolves with what the script printed. It runs as root, so the image must be the worker's and not a repo's. */
export async function runChore(docker: Docker, chore: Chore, script: string): Promise<string> {
  const container = await create(docker, chore, script);
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => removeContainer(container));
  const socket = cleanUp.adopt(await attachTo(container), (attached) => void attached.destroy());
  await ask(container.start());
  const diagnostics = new Diagnostics();
  const printed = await withDeadline(text(Readable.from(demultiplex(socket, diagnostics))), {
    ms: COPY_TIMEOUT_MS,
    what: "Copying a disk",
  });
  const { StatusCode } = await ask(container.wait());
  if (StatusCode !== 0) throw new Error(`Copying a disk failed: ${diagnostics}`);
  return printed;
}

/** Makes folders of the agent's in `parent`. No container is started, which would take several times as long. */
export async function makeFolders(
  docker: Docker,
  chore: Chore,
  parent: string,
  names: string[],
): Promise<void> {
  await using cleanUp = new AsyncDisposableStack();
  const staging = await mkdtemp(join(tmpdir(), "nightjar-folders-"));
  cleanUp.defer(() => rm(staging, { recursive: true, force: true }));
  for (const name of names) await mkdir(join(staging, name));
  const container = await create(docker, chore, ":");
  cleanUp.defer(() => removeContainer(container));
  const map = (header: Headers): Headers => ({ ...header, uid: AGENT_ID, gid: AGENT_ID, mode: 0o755 });
  await ask(container.putArchive(pack(staging, { entries: [...names], map }), { path: parent }));
}

function create(docker: Docker, { image, labels, mounts }: Chore, script: string): Promise<Docker.Container> {
  return ask(
    docker.createContainer({
      Image: image,
      Labels: labels,
      User: "0:0",
      Entrypoint: ["/opt/nightjar/readable/init", "-pec", script],
      HostConfig: {
        Mounts: mounts,
        NetworkMode: "none",
        CapDrop: ["ALL"],
        CapAdd: ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID"],
        SecurityOpt: ["no-new-privileges"],
        LogConfig: { Type: "none", Config: {} },
      },
    }),
  );
}
