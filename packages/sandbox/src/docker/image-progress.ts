import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { ImageError } from "../contract.ts";
import { messageOf, withDeadline } from "../deadline.ts";

const TIMEOUT_MS = 30 * 60_000;
const LINES_IN_FAILURE = 5;
const MAX_FAILURE_CHARS = 2000;
const MAX_PROGRESS_CHARS = 200;

const PROGRESS = z.object({ stream: z.string(), status: z.string(), error: z.string() }).partial();

export type Report = (message: string) => void;

interface Work {
  what: string;
  report: Report;
  /** Whether to report what a build's commands print, besides its steps. */
  isVerbose?: boolean;
  start(abortSignal: AbortSignal): Promise<NodeJS.ReadableStream>;
}

/** Reports the steps of a build or a pull. A failure may come inside a successful response. */
export async function follow({ what, report, isVerbose, start }: Work): Promise<void> {
  report(what);
  const stopping = new AbortController();
  const tell = (text: string): void => report(text.replace(/\s+/g, " ").slice(0, MAX_PROGRESS_CHARS));
  const read = async (): Promise<void> => {
    let printed: string[] = [];
    const input = (await start(stopping.signal)).on("error", () => {});
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      const { stream, status, error } = PROGRESS.parse(JSON.parse(line));
      if (error !== undefined) throw new Error(printed.join(" ").slice(-MAX_FAILURE_CHARS) || error);
      const text = stripVTControlCharacters(stream ?? "").trim();
      if (text.startsWith("Step ")) {
        tell(text);
        printed = [];
      } else if (text !== "" && !/^(--->|Removing intermediate|Successfully (built|tagged))/.test(text)) {
        const lines = text.split(/\s*\n\s*/);
        if (isVerbose) lines.forEach(tell);
        printed = [...printed, ...lines].slice(-LINES_IN_FAILURE);
      }
      if (status?.startsWith("Pulling from") || status === "Pull complete") tell(status);
    }
  };
  await withDeadline(read(), { ms: TIMEOUT_MS, what: "It" }).catch((error: unknown) => {
    // The engine ends the work when its request goes.
    stopping.abort();
    const cause = messageOf(error).replace(/^\(HTTP code \d+\)[^-]*- /, "");
    throw new ImageError(`${what} failed: ${cause.trim()}`);
  });
}
