import { scrypt } from "node:crypto";
import { promisify } from "node:util";
import type { ImageLogin } from "@nightjar/protocol";
import type Docker from "dockerode";
import { ImageError } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { ask } from "./engine.ts";
import { REPO_BUILDS } from "./image-build.ts";
import { follow, type Report } from "./image-progress.ts";
import { findImage, hashOf, share } from "./image-store.ts";

export const PULL_AGAIN_AFTER_MS = 60 * 60_000;
/** Every image that holds the guest has it, and so does every snapshot of one. */
export const GUEST_LABEL = "nightjar.guest";
/** Each tag of this repository records that one login was given that image, and outlives the worker. */
const RECEIPTS = "nightjar-pulled";
const REFUSAL = /unauthorized|authentication required|no basic auth|denied|forbidden/i;

interface Wanted {
  name: string;
  login: ImageLogin | null;
}

/** When each name was last pulled with each login. */
const pulledOn = new WeakMap<Docker, Map<string, number>>();

/** The worker's own image is the admin's to update. */
export function pullIfMissing(docker: Docker, name: string, report: Report): Promise<string> {
  return share(docker, { key: `missing ${name}`, report }, async (tell) => {
    return (await findImage(docker, name))?.Id ?? pull(docker, { name, login: null }, tell);
  });
}

/** The engine shows all its images to anyone, so the registry is asked what this login may have. */
export function pullForRepo(docker: Docker, wanted: Wanted, report: Report): Promise<string> {
  const key = hashOf(wanted.name, wanted.login);
  const pulledAt = pulledOn.get(docker) ?? new Map<string, number>();
  pulledOn.set(docker, pulledAt);
  return share(docker, { key, report }, async (tell) => {
    const present = await findImage(docker, wanted.name);
    const tags = present?.RepoTags ?? [];
    if (present && (present.Config?.Labels?.[GUEST_LABEL] || tags.some(isIn(REPO_BUILDS)))) {
      throw new ImageError(`${wanted.name} is an image that Nightjar made. Name the one that it came from.`);
    }
    // An admin built or pulled it. A registry's image of the same name must not replace it.
    if (present && tags.length > 0 && !tags.some(isIn(RECEIPTS))) return present.Id;
    const isFresh = Date.now() - (pulledAt.get(key) ?? 0) < PULL_AGAIN_AFTER_MS;
    const known = present && tags.includes(`${RECEIPTS}:${await receipt(present.Id, wanted)}`);
    if (known && isFresh) return present.Id;
    const id = await pull(docker, wanted, tell).catch((error: unknown) => {
      if (!known || REFUSAL.test(messageOf(error))) throw error;
      tell(`${messageOf(error)} The copy from an earlier pull is used.`);
      return present.Id;
    });
    await ask(docker.getImage(id).tag({ repo: RECEIPTS, tag: await receipt(id, wanted) }));
    pulledAt.set(key, Date.now());
    return id;
  });
}

function isIn(repository: string): (tag: string) => boolean {
  return (tag) => tag.startsWith(`${repository}:`);
}

/** Slow to guess from, since it stands for a password. */
async function receipt(imageId: string, { name, login }: Wanted): Promise<string> {
  const derive = promisify<string, string, number, Buffer>(scrypt);
  return (await derive(JSON.stringify([name, login?.username, login?.password]), imageId, 16)).toString(
    "hex",
  );
}

async function pull(docker: Docker, { name, login }: Wanted, report: Report): Promise<string> {
  const start = (abortSignal: AbortSignal): Promise<NodeJS.ReadableStream> =>
    docker.createImage({ ...reference(name), abortSignal, ...(login ? { authconfig: login } : {}) });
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
