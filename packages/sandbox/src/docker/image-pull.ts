import type { ImageLogin } from "@nightjar/protocol";
import type Docker from "dockerode";
import { ImageError } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { ask } from "./engine.ts";
import { REPO_BUILDS } from "./image-build.ts";
import { follow, type Report } from "./image-progress.ts";
import { isAdmins, isIn, receipt, recordPull, tagAmong, type Wanted } from "./image-receipts.ts";
import { findImage, hashOf, share } from "./image-store.ts";

export const PULL_AGAIN_AFTER_MS = 60 * 60_000;
/** Every image that holds the guest has it, and so does every snapshot of one. */
export const GUEST_LABEL = "nightjar.guest";
const REFUSAL = /unauthorized|authentication required|no basic auth|denied|forbidden/i;

/** When the registry was last asked about each name, login and image. */
const askedOn = new WeakMap<Docker, Map<string, number>>();

/** The worker's own image is the admin's to update. */
export function pullIfMissing(docker: Docker, name: string, report: Report): Promise<string> {
  return share(docker, { key: `missing ${name}`, report }, async (tell) => {
    return (await findImage(docker, name))?.Id ?? pull(docker, { name, login: null }, tell);
  });
}

/** The engine shows all its images to anyone, so the registry is asked what this login may have. */
export function pullForRepo(docker: Docker, wanted: Wanted, report: Report): Promise<string> {
  const { name, login, isUntrusted = false } = wanted;
  const key = hashOf(name, login, isUntrusted);
  const askedAt = askedOn.get(docker) ?? new Map<string, number>();
  askedOn.set(docker, askedAt);
  const isFresh = (id: string): boolean => Date.now() - (askedAt.get(key + id) ?? 0) < PULL_AGAIN_AFTER_MS;
  return share(docker, { key, report }, async (tell) => {
    const present = await findImage(docker, name);
    const tags = present?.RepoTags ?? [];
    if (present && (present.Config?.Labels?.[GUEST_LABEL] || tags.some(isIn(REPO_BUILDS)))) {
      throw new ImageError(`${name} is an image that Nightjar made. Name the one that it came from.`);
    }
    // A registry's image of the same name must not replace it.
    if (present && (await isAdmins(docker, name, present.Id))) {
      if (!isUntrusted || isFresh(present.Id)) return present.Id;
      await checkPublic(docker, name, present);
      askedAt.set(key + present.Id, Date.now());
      return present.Id;
    }
    const known = present && tags.includes(await receipt(present, wanted));
    if (known && isFresh(present.Id)) return present.Id;
    const id = await recordPull(docker, wanted, () => pull(docker, wanted, tell)).catch((error: unknown) => {
      if (!known || REFUSAL.test(messageOf(error))) throw error;
      tell(`${messageOf(error)} The copy from an earlier pull is used.`);
      return present.Id;
    });
    askedAt.set(key + id, Date.now());
    return id;
  });
}

/** Asks for this very image, since the registry's tag may have moved on, or belong to a stranger. */
async function checkPublic(docker: Docker, name: string, image: Docker.ImageInspectInfo): Promise<void> {
  const repository = (tagAmong(name, image.RepoTags ?? []) ?? name).replace(/(:[^/@]*)?(@.*)?$/, "");
  const pinned = (image.RepoDigests ?? []).filter((each) =>
    `/${repository}`.endsWith(`/${each.split("@")[0]}`),
  );
  await Promise.any(pinned.map((each) => askRegistry(docker, { name: each, login: null }))).catch(() => {
    throw new ImageError(
      `${name} was built or pulled on the worker's engine, and no registry gave it out without a login. ` +
        "To use it, name it as the repo's image, or mark the repo trusted.",
    );
  });
}

function askRegistry(docker: Docker, { name, login }: Wanted): Promise<unknown> {
  return ask(docker.getImage(name).distribution(login ? { authconfig: login } : {}));
}

async function pull(docker: Docker, { name, login }: Wanted, report: Report): Promise<string> {
  const start = async (abortSignal: AbortSignal): Promise<NodeJS.ReadableStream> => {
    // An engine that has seen a digest may answer from its own store, whatever the login.
    if (name.includes("@")) await askRegistry(docker, { name, login });
    return docker.createImage({ ...reference(name), abortSignal, ...(login ? { authconfig: login } : {}) });
  };
  await follow({ what: `Pulling ${name}`, report, start }).catch((error: unknown) => {
    throw new ImageError(explain(messageOf(error), login));
  });
  return (await ask(docker.getImage(name).inspect())).Id;
}

/** Without a tag or a digest, the engine would pull every tag. */
function reference(name: string): { fromImage: string; tag?: string } {
  return /[:@][^/]*$/.test(name) ? { fromImage: name } : { fromImage: name, tag: "latest" };
}

/** A registry's answer can repeat what it was sent. */
function explain(failure: string, login: ImageLogin | null): string {
  const secrets = login
    ? [Buffer.from(`${login.username}:${login.password}`).toString("base64"), login.password]
    : [];
  const safe = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), failure).replace(/\.?$/, ".");
  if (!REFUSAL.test(failure)) return safe;
  return login
    ? `${safe} The registry refused the image's login, or has no such image.`
    : `${safe} The registry wants a login for it, or has no such image.`;
}
