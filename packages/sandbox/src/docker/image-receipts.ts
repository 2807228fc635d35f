import { randomUUID, scrypt } from "node:crypto";
import { promisify } from "node:util";
import type Docker from "dockerode";
import type { ImageSource } from "../contract.ts";
import { ask, unlessStatus } from "./engine.ts";
import { findImage, hashOf } from "./image-store.ts";

/** Each tag of this repository records that one login was given that image by one name, and outlives the worker. */
const RECEIPTS = "nightjar-pulled";
/** On an empty volume: the name of an image that may have arrived and has no receipt yet. */
const PULLING_LABEL = "nightjar.pulling";

export type Wanted = Extract<ImageSource, { name: string }>;

/** Which of an image's tags `name` is. The engine lists them without its default registry and namespace. */
export function tagAmong(name: string, tags: string[]): string | undefined {
  const full = /[:@][^/]*$/.test(name) ? name : `${name}:latest`;
  return tags.filter((tag) => `/${full}`.endsWith(`/${tag}`)).sort((a, b) => b.length - a.length)[0];
}

export function isIn(repository: string): (tag: string) => boolean {
  return (tag) => tag.startsWith(`${repository}:`);
}

/** Slow to guess from, since it stands for a password. */
export async function receipt(
  { Id, RepoTags }: Docker.ImageInspectInfo,
  { name, login }: Wanted,
): Promise<string> {
  const derive = promisify<string, string, number, Buffer>(scrypt);
  const proof = await derive(JSON.stringify([login?.username, login?.password]), Id, 16);
  return receiptPrefix(tagAmong(name, RepoTags ?? []) ?? name) + proof.toString("hex");
}

function receiptPrefix(tag: string): string {
  return `${RECEIPTS}:${hashOf(tag)}-`;
}

/** Notes the name first, or a worker that died before the receipt would leave a private image as the admin's. */
export async function recordPull(
  docker: Docker,
  wanted: Wanted,
  pull: () => Promise<string>,
): Promise<string> {
  const { name } = wanted;
  const [before, earlier] = await Promise.all([findImage(docker, name), listPulling(docker)]);
  const note = { Name: `nightjar-pulling-${randomUUID()}`, Labels: { [PULLING_LABEL]: name } };
  const remove = ({ Name }: { Name: string }): Promise<unknown> =>
    ask(docker.getVolume(Name).remove()).catch(unlessStatus(404, 409));
  await ask(docker.createVolume(note));
  const id = await pull().catch(async (error: unknown) => {
    if ((await findImage(docker, name))?.Id === before?.Id) await remove(note);
    throw error;
  });
  const image = docker.getImage(id);
  const [repo = "", tag] = (await receipt(await ask(image.inspect()), wanted)).split(":");
  await ask(image.tag({ repo, tag }));
  await Promise.all([note, ...earlier.filter(({ Labels }) => Labels[PULLING_LABEL] === name)].map(remove));
  return id;
}

/** Whether `name` is a tag that no repo's pull made, or else the id or digest of an image that has such a tag. */
export async function isAdmins(docker: Docker, name: string, imageId: string): Promise<boolean> {
  // In this order, since a note goes only once the receipt is there.
  const noted = (await listPulling(docker)).flatMap(({ Labels }) => Labels[PULLING_LABEL] ?? []);
  const arrived = await Promise.all(noted.map((each) => findImage(docker, each)));
  const tags = (await findImage(docker, imageId))?.RepoTags ?? [];
  const pulling = noted
    .filter((_, index) => arrived[index]?.Id === imageId)
    .map((each) => tagAmong(each, tags));
  const isPulled = (tag: string): boolean =>
    isIn(RECEIPTS)(tag) || pulling.includes(tag) || tags.some((each) => each.startsWith(receiptPrefix(tag)));
  const named = tagAmong(name, tags);
  return (named ? [named] : tags).some((tag) => !isPulled(tag));
}

async function listPulling(docker: Docker): Promise<Docker.VolumeInspectInfo[]> {
  return (await ask(docker.listVolumes({ filters: { label: [PULLING_LABEL] } }))).Volumes ?? [];
}
