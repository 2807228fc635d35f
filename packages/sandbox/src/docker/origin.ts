import { readFile } from "node:fs/promises";
import type Docker from "dockerode";
import { ImageError } from "../contract.ts";
import { guestBundlePath } from "../guest-bundle.ts";
import { addGuest } from "./guest-image.ts";
import { findGuestRuntime } from "./guest-runtime.ts";
import type { Report } from "./image-progress.ts";
import { findImage, hashOf } from "./image-store.ts";
import type { Labels } from "./volumes.ts";

export const IMAGE_LABEL = "nightjar.image";
const GUEST_VERSION_LABEL = "nightjar.guest-version";

/** For a volume whose sandboxes keep to `image`, which holds today's guest. */
export async function imageLabels(image: string): Promise<Labels> {
  return { [IMAGE_LABEL]: image, [GUEST_VERSION_LABEL]: await guestVersion() };
}

/** The image that `imageLabels` noted, if any. A disk can outlast an upgrade, and then gets the new guest on top. */
export async function imageFrom(docker: Docker, labels: Labels, report: Report): Promise<string | undefined> {
  const name = labels[IMAGE_LABEL];
  if (name === undefined) return undefined;
  const image = await findImage(docker, name);
  if (!image) throw new ImageError(`The disk's image ${name} is no longer on the Docker engine.`);
  if (labels[GUEST_VERSION_LABEL] === (await guestVersion())) return name;
  return addGuest(
    docker,
    { name, image },
    await findGuestRuntime(docker, image.Architecture, report),
    report,
  );
}

async function guestVersion(): Promise<string> {
  return hashOf(await readFile(guestBundlePath()));
}
