import { failWith, hostsRequest, type LiveStream, type Pause } from "@nightjar/agent";
import { registryOf } from "@nightjar/protocol";
import { ImageError, type ImageSource } from "@nightjar/sandbox";
import { destinationOf } from "../../outbound.ts";
import { unlessAborted } from "../../unless-aborted.ts";
import { askForHosts } from "../ask-for-hosts.ts";
import type { RunContext } from "../context.ts";
import { sayOnce } from "../notices.ts";
import type { TaskNetwork } from "../task-network.ts";
import type { Recipe } from "./recipe.ts";
import type { Again } from "./setup.ts";
import { standingOf } from "./standing.ts";

const LOGGED_LINES = 200;

function titleOf(source: ImageSource | null): string {
  return `# Prepare ${source === null ? "the worker's image" : "name" in source ? source.name : "the dev container's image"}`;
}

/** The engine pulls without the proxy, so a registry that a repo's file names is judged here, as any host is. */
export async function allowedImage(
  run: RunContext,
  network: TaskNetwork,
  { image }: Recipe,
): Promise<ImageSource | null | Again> {
  if (!image || !("name" in image) || !image.isUntrusted || registryOf(image.name) === "") return image;
  const url = URL.parse(`https://${registryOf(image.name)}`);
  const registry = url && destinationOf(url);
  const standing = registry ? standingOf(run, network.policy, registry) : "deny";
  if (standing === "any") return image;
  if (registry && standing !== "deny") {
    if (standing === "public" && !(await network.describe([registry]))[0]?.private) return image;
    const need = { callId: null, neededBy: `# Pull the dev container's image, ${image.name}` };
    const request = await hostsRequest({ network, log: run.journal }, [registry], need);
    if (request) return askForHosts(run, request).then(() => "again");
  }
  await sayOnce(run.journal, "warning", [
    `The dev container's image ${image.name} is not used, since its registry is not allowed.`,
  ]);
  return null;
}

/** A pull or a build shows as a step of setup. An image that is there already logs nothing. */
export async function prepareImage(run: RunContext, source: ImageSource | null): Promise<string | Pause> {
  const { journal, disks, signal } = run;
  const startedAt = performance.now();
  const lines: string[] = [];
  let live: Promise<LiveStream> | undefined;
  let isOver = false;
  const report = (line: string): void => {
    if (isOver) return;
    if (lines.push(line) > LOGGED_LINES) lines.shift();
    live ??= journal
      .append([{ type: "setup.started", data: { command: titleOf(source) } }])
      .then(() => journal.stream("setup"));
    live.then((stream) => stream.write(`${line}\n`)).catch(() => {});
  };
  const outcome = await unlessAborted(disks.driver.prepareImage(source, report), signal).catch(
    (error: unknown) => (error instanceof Error ? error : new Error(String(error))),
  );
  isOver = true;
  if (live) {
    (await live)[Symbol.dispose]();
    const exitCode = outcome instanceof Error ? 1 : 0;
    const durationMs = Math.round(performance.now() - startedAt);
    await journal.append([
      { type: "setup.finished", data: { exitCode, timedOut: false, output: lines.join("\n"), durationMs } },
    ]);
  }
  if (outcome instanceof ImageError)
    return failWith("image", `${outcome.message.replace(/\.?$/, ".")} Mend the repo's image, and retry.`);
  if (outcome instanceof Error) throw outcome;
  return outcome;
}
