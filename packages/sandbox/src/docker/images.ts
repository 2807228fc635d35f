import type Docker from "dockerode";
import { ImageError, type ImageSource } from "../contract.ts";
import { ask } from "./engine.ts";
import { addGuest } from "./guest-image.ts";
import { findGuestRuntime } from "./guest-runtime.ts";
import { buildOwnImage, buildRepoImage } from "./image-build.ts";
import type { Report } from "./image-progress.ts";
import { pullForRepo, pullIfMissing } from "./image-pull.ts";

export type { Report };

const DEFAULT_IMAGE = {
  name: "sandbox",
  folder: "sandbox",
  files: ["Dockerfile"],
  what: "Building the sandbox image",
};

interface Choice {
  /** Null is the default image. */
  workerImage: string | null;
  report: Report;
}

/** The image that a sandbox starts from: `source`, or else the worker's, with the guest added. */
export async function ensureGuestImage(
  docker: Docker,
  source: ImageSource | null,
  choice: Choice,
): Promise<string> {
  const { name, reference } = await findBase(docker, source, choice);
  const [image, { Arch }] = await ask(Promise.all([docker.getImage(reference).inspect(), docker.version()]));
  // What the runtime can do was probed with the worker's image, and would not hold under an emulator.
  if (source !== null && image.Architecture !== Arch) {
    throw new ImageError(`${name} is for ${image.Architecture}, and the engine runs on ${Arch}.`);
  }
  const runtime = await findGuestRuntime(docker, Arch, choice.report);
  return addGuest(docker, { name, image }, runtime, choice.report);
}

async function findBase(
  docker: Docker,
  source: ImageSource | null,
  { workerImage, report }: Choice,
): Promise<{ name: string; reference: string }> {
  if (source === null) {
    return workerImage === null
      ? { name: "the sandbox image", reference: await buildOwnImage(docker, DEFAULT_IMAGE, report) }
      : { name: workerImage, reference: await pullIfMissing(docker, workerImage, report) };
  }
  return "name" in source
    ? { name: source.name, reference: await pullForRepo(docker, source, report) }
    : { name: `the image of ${source.dockerfile}`, reference: await buildRepoImage(docker, source, report) };
}
