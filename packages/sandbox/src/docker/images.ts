import { createHash } from "node:crypto";
import { chmod, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import type Docker from "dockerode";
import { z } from "zod";
import type { ImageSource } from "../contract.ts";
import { messageOf, withDeadline } from "../deadline.ts";
import { guestBundlePath } from "../guest-bundle.ts";
import { ask, unlessStatus } from "./engine.ts";
import { buildOwnImage, buildRepoImage } from "./image-build.ts";
import { pullForRepo, pullIfMissing } from "./image-pull.ts";
import { share } from "./image-store.ts";

const DOCKER_FOLDER = new URL("../../../../docker/", import.meta.url);
const BUILD_TIMEOUT_MS = 30 * 60_000;
const LINES_IN_FAILURE = 5;
const MAX_PROGRESS_CHARS = 100;

const PROGRESS = z.object({ stream: z.string(), status: z.string(), error: z.string() }).partial();

export type Report = (message: string) => void;

interface Build {
  repository: string;
  files: Record<string, Buffer>;
  buildargs?: Record<string, string>;
  networkmode?: string;
}

/** The image that a sandbox starts from: `source`, or else the worker's or the default one, with the guest added. */
export async function ensureGuestImage(
  docker: Docker,
  source: ImageSource | null,
  { workerImage, report }: { workerImage: string | null; report: Report },
): Promise<string> {
  const own = { name: "sandbox", files: ["Dockerfile"], what: "Building the sandbox image" };
  const base =
    source === null
      ? await pullIfMissing(docker, workerImage ?? (await buildOwnImage(docker, own, report)), report)
      : "name" in source
        ? await pullForRepo(docker, source, report)
        : await pullIfMissing(docker, await buildRepoImage(docker, source, report), report);
  const files = { Dockerfile: await dockerfile("guest"), "guest.cjs": await readFile(guestBundlePath()) };
  const build = { repository: "nightjar-guest", files, buildargs: { BASE_IMAGE: base }, networkmode: "none" };
  return share(docker, { key: base, report }, (tell) => ensureBuilt(docker, build, "Adding the guest", tell));
}

function dockerfile(name: string): Promise<Buffer> {
  return readFile(new URL(`${name}/Dockerfile`, DOCKER_FOLDER));
}

async function findImage(docker: Docker, name: string): Promise<string | undefined> {
  return (await ask(docker.getImage(name).inspect()).catch(unlessStatus(404)))?.Id;
}

/** The tag is a hash of all that goes in, so an image is built again exactly when one of those changes. */
async function ensureBuilt(docker: Docker, build: Build, what: string, report: Report): Promise<string> {
  const { repository, files, ...options } = build;
  const hash = createHash("sha256").update(JSON.stringify(options));
  for (const content of Object.values(files)) hash.update(content);
  const tag = `${repository}:${hash.digest("hex").slice(0, 16)}`;
  if (await findImage(docker, tag)) return tag;

  const context = await mkdtemp(join(tmpdir(), "nightjar-image-"));
  try {
    for (const [name, content] of Object.entries(files)) {
      await writeFile(join(context, name), content);
      await chmod(join(context, name), 0o644);
    }
    const source = { context, src: Object.keys(files) };
    await follow(() => docker.buildImage(source, { ...options, t: tag, forcerm: true }), what, report);
    return tag;
  } finally {
    await rm(context, { recursive: true, force: true });
  }
}

/** Reports the steps of a build or a pull. A failure may come inside a successful response. */
function follow(start: () => Promise<NodeJS.ReadableStream>, what: string, report: Report): Promise<void> {
  report(what);
  const read = async (): Promise<void> => {
    let printed: string[] = [];
    for await (const line of createInterface({ input: await start(), crlfDelay: Number.POSITIVE_INFINITY })) {
      const { stream, status, error } = PROGRESS.parse(JSON.parse(line));
      if (error !== undefined) throw new Error(printed.join(" ") || error);
      const text = stripVTControlCharacters(stream ?? "").trim();
      if (text.startsWith("Step ")) {
        report(text.replace(/\s+/g, " ").slice(0, MAX_PROGRESS_CHARS));
        printed = [];
      } else if (text !== "" && !/^(--->|Removing intermediate)/.test(text)) {
        printed = [...printed, text].slice(-LINES_IN_FAILURE);
      }
      if (status?.startsWith("Pulling from") || status === "Pull complete") report(status);
    }
  };
  return withDeadline(read(), { ms: BUILD_TIMEOUT_MS, what: "It" }).catch((error: unknown) => {
    throw new Error(`${what} failed: ${messageOf(error)}`);
  });
}
