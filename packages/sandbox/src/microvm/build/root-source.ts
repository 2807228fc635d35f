import { createWriteStream } from "node:fs";
import { mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { HOME_DIR } from "@nightjar/protocol";
import { messageOf } from "../../deadline.ts";
import { run } from "../programs.ts";
import type { Build } from "./image.ts";

const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/** As the default sandbox image has them: what npm and pip install globally goes into the home folder. */
const PLAIN_VARIABLES = [
  `PATH=${SYSTEM_PATH}:${HOME_DIR}/.local/bin`,
  `NPM_CONFIG_PREFIX=${HOME_DIR}/.local`,
  "PIP_BREAK_SYSTEM_PACKAGES=1",
];
/** Only root can make devices, and the VM brings its own. */
const LEFT_OUT = ["dev", "proc", "sys"].flatMap((name) => [`--exclude=${name}/*`, `--exclude=./${name}/*`]);

export interface UnpackedRoot {
  root: string;
  variables: string[];
}

/** From a folder, which stays as it is, or a tar file. */
export async function unpackRoot(source: string, build: Build): Promise<UnpackedRoot> {
  build.report(`Copying ${source}`);
  const isFolder = (await stat(source)).isDirectory();
  const archive = isFolder ? join(build.folder, "root.tar") : source;
  if (isFolder) {
    await run(
      "tar",
      ["-cf", archive, "--anchored", ...LEFT_OUT, "--one-file-system", "-C", source, "."],
      build,
    );
  }
  return { root: await extract(archive, build), variables: PLAIN_VARIABLES };
}

/** From the image that the Docker driver would run: `image`, or else the default one. */
export async function exportRoot(image: string | null, build: Build): Promise<UnpackedRoot> {
  const { default: Docker } = await import("dockerode");
  const { ask } = await import("../../docker/engine.ts");
  const { ensureGuestImage } = await import("../../docker/images.ts");
  const docker = new Docker();
  await ask(docker.ping()).catch((error: unknown) => {
    throw new Error(
      `The root filesystem comes from the sandbox's Docker image, but Docker does not answer: ${messageOf(error)}\n` +
        "Start Docker or set DOCKER_HOST, or give --rootfs a folder or a tar file.",
    );
  });
  const Image = await ensureGuestImage(docker, null, { workerImage: image, report: build.report });
  build.report(`Exporting ${image ?? "the sandbox image"}`);
  const container = await ask(docker.createContainer({ Image, Entrypoint: ["true"] }));
  try {
    const archive = join(build.folder, "root.tar");
    await pipeline(await ask(container.export()), createWriteStream(archive), { signal: build.signal });
    const { Env } = (await ask(container.inspect())).Config;
    return { root: await extract(archive, build), variables: [`PATH=${SYSTEM_PATH}`, ...(Env ?? [])] };
  } finally {
    await ask(container.remove({ v: true }));
  }
}

async function extract(archive: string, build: Build): Promise<string> {
  const root = join(build.folder, "root");
  await mkdir(root);
  await run("tar", ["-xpf", archive, "--numeric-owner", "--anchored", ...LEFT_OUT, "-C", root], build);
  // Some systems ship folders and files that only root can use.
  await run("chmod", ["-R", "u+rwX", root], build);
  return root;
}
