import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import type Docker from "dockerode";
import type { ImageSource } from "../contract.ts";
import { follow, type Report } from "./image-progress.ts";
import { ensureMade, hashOf } from "./image-store.ts";

export const DOCKER_FOLDER = fileURLToPath(new URL("../../../../docker/", import.meta.url));
export const REPO_BUILDS = "nightjar-build";

export type RepoBuild = Extract<ImageSource, { fingerprint: string }>;

/** Builds `files`, the first a Dockerfile, from `folder` in `docker/`. */
export async function buildOwnImage(
  docker: Docker,
  { name, folder, files, what }: { name: string; folder: string; files: string[]; what: string },
  report: Report,
): Promise<string> {
  const context = join(DOCKER_FOLDER, folder);
  const contents = await Promise.all(files.map((file) => readFile(join(context, file))));
  const tag = `nightjar-${name}:${hashOf(...contents)}`;
  const start = (abortSignal: AbortSignal): Promise<NodeJS.ReadableStream> =>
    docker.buildImage({ context, src: files }, { t: tag, forcerm: true, abortSignal });
  return ensureMade(docker, { tag, report }, (tell) => follow({ what, report: tell, start }));
}

export function buildRepoImage(docker: Docker, build: RepoBuild, report: Report): Promise<string> {
  const { fingerprint, dockerfile, args, target } = build;
  const tag = `${REPO_BUILDS}:${hashOf(fingerprint, dockerfile, Object.entries(args).sort(), target)}`;
  // Without the label, a Dockerfile with only FROM would put the tag on its base.
  const labels = { "nightjar.build": tag };
  const options = {
    t: tag,
    dockerfile,
    buildargs: args,
    labels,
    forcerm: true,
    ...(target ? { target } : {}),
  };
  const start = (abortSignal: AbortSignal): Promise<NodeJS.ReadableStream> =>
    docker.buildImage(Readable.from(build.context(), { objectMode: false, signal: abortSignal }), {
      ...options,
      abortSignal,
    });
  return ensureMade(docker, { tag, report }, (tell) =>
    follow({ what: `Building ${dockerfile}`, report: tell, isVerbose: true, start }),
  );
}
