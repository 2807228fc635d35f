import { failWith, type LiveStream, type Pause } from "@nightjar/agent";
import { ImageError, type ImageSource } from "@nightjar/sandbox";
import { unlessAborted } from "../../unless-aborted.ts";
import type { RunContext } from "../context.ts";

const LOGGED_LINES = 200;

function titleOf(source: ImageSource | null): string {
  return `# Prepare ${source === null ? "the worker's image" : "name" in source ? source.name : "the dev container's image"}`;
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
