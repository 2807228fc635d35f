import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { appendFile, mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { downloadFile } from "@huggingface/hub";
import { lock } from "proper-lockfile";
import type { HubFile } from "./choice.ts";

export interface DownloadOptions {
  cacheDir: string;
  hubUrl: string;
  onProgress(line: string): void;
  signal: AbortSignal;
}

const GGUF_MAGIC = "GGUF";
const PROGRESS_STEPS = 20;
const BYTES_PER_MB = 1_000_000;

export async function isGguf(path: string): Promise<boolean> {
  if (!(await stat(path)).isFile()) return false;
  return (await text(createReadStream(path, { end: GGUF_MAGIC.length - 1 }))) === GGUF_MAGIC;
}

async function* reportProgress(
  chunks: AsyncIterable<Uint8Array>,
  startBytes: number,
  totalBytes: number,
  report: (amount: string) => void,
): AsyncIterable<Uint8Array> {
  let bytes = startBytes;
  let reportedStep = -1;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    const step = Math.floor((bytes / totalBytes) * PROGRESS_STEPS);
    if (step > reportedStep)
      report(`${(step * 100) / PROGRESS_STEPS}% of ${Math.ceil(totalBytes / BYTES_PER_MB)} MB`);
    reportedStep = step;
    yield chunk;
  }
}

/** By HEAD. The library asks with a ranged GET and needs an ETag on it, which mirrors leave out. */
async function lookUp(
  url: string,
  signal: AbortSignal,
): Promise<{ url: string; size: number; etag: string }> {
  const { ok, status, headers } = await fetch(url, {
    method: "HEAD",
    headers: { "accept-encoding": "identity" },
    signal,
  });
  if ([401, 403, 404].includes(status)) {
    throw new Error(`HTTP ${status}: it does not exist, needs a sign-in, or is blocked on this network`);
  }
  if (!ok) throw new Error(`HTTP ${status}`);
  const size = Number(headers.get("content-length"));
  if (!size) throw new Error("the hub did not give its size");
  return { url, size, etag: headers.get("etag") ?? `${size}` };
}

/** The file gets its real name only once it is whole. Until then it is a part, which a later start continues. */
async function download(
  { repo, file }: HubFile,
  path: string,
  { hubUrl, onProgress, signal }: DownloadOptions,
): Promise<void> {
  const abortableFetch: typeof fetch = (url, init) => fetch(url, { ...init, signal });
  const downloadInfo = await lookUp(`${hubUrl}/${repo}/resolve/main/${file}`, signal);
  const blob = await downloadFile({ repo, path: file, hubUrl, downloadInfo, fetch: abortableFetch });
  if (!blob) throw new Error("the repository has no such file");

  // Named for the version, so that a file that was replaced on the hub is not joined to the old one.
  const part = `${path}.${createHash("sha256").update(downloadInfo.etag).digest("hex").slice(0, 16)}.part`;
  await appendFile(part, "");
  const startBytes = (await stat(part)).size;
  if (startBytes < blob.size) {
    const report = (amount: string): void => onProgress(`Downloading ${file}: ${amount}`);
    await pipeline(
      reportProgress(blob.slice(startBytes).stream(), startBytes, blob.size, report),
      createWriteStream(part, { flags: "a", flush: true }),
      { signal },
    );
  }
  const { size } = await stat(part);
  if (size < blob.size) throw new Error(`it broke off after ${size} of ${blob.size} bytes`);
  if (size === blob.size && (await isGguf(part))) return rename(part, path);
  await rm(part);
  throw new Error("what arrived is not a whole GGUF file");
}

function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if ("code" in error && error.code === "ELOCKED")
    return "another process is downloading it, or was until a few seconds ago";
  return error.cause instanceof Error ? error.cause.message : error.message;
}

/** Asks the hub nothing when the file is already in the cache. */
export async function fetchModel(source: HubFile, options: DownloadOptions): Promise<string> {
  const path = join(options.cacheDir, source.repo, source.file);
  if (existsSync(path)) return path;
  const lockLost = new AbortController();
  try {
    await mkdir(dirname(path), { recursive: true });
    const release = await lock(path, { realpath: false, onCompromised: (error) => lockLost.abort(error) });
    const signal = AbortSignal.any([options.signal, lockLost.signal]);
    await download(source, path, { ...options, signal }).finally(() => lockLost.signal.aborted || release());
    return path;
  } catch (error) {
    options.signal.throwIfAborted();
    throw new Error(
      `Could not download ${source.repo}/${source.file} from ${options.hubUrl} (${explain(error)}). ` +
        "Start again to continue, choose another model, or give the path of a GGUF file.",
      { cause: error },
    );
  }
}
