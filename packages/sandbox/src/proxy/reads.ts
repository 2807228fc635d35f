// Git and LFS read by POST. These tell such a request from a write that is dressed as one.
import type { Readable } from "node:stream";
import { z } from "zod";
import { type Header, plainName } from "./headers.ts";
import { readChunk } from "./streams.ts";

/** A batch names 100 objects by default, in some 10 KiB. */
export const MAX_BATCH_BYTES = 256 * 1024;
/** With no query, and nothing at which a server could cut the path short. */
const PLAIN_PATH = /^([\w.~@+/-]|%(20|[89a-f][\da-f]))+$/i;
const READING_POSTS = [
  { kind: "fetch", ending: "/git-upload-pack", type: "application/x-git-upload-pack-request" },
  { kind: "batch", ending: "/info/lfs/objects/batch", type: "application/vnd.git-lfs+json" },
] as const;

const DownloadBatch = z.object({
  operation: z.literal("download"),
  objects: z.array(z.object({ oid: z.string(), size: z.number() })),
  transfers: z.array(z.string()).optional(),
  ref: z.object({ name: z.string().optional() }).nullish(),
  hash_algo: z.string().optional(),
});

/** The path alone would not do: a forge's API makes a file of any name by a POST to that name. */
export function kindOfPost(target: string, headers: Header[]): "fetch" | "batch" | undefined {
  const types = headers.filter(([name]) => plainName(name) === "content-type").map(([, value]) => value);
  const given = types.join().replace(/; ?charset=utf-8$/i, "");
  const found = READING_POSTS.find(({ ending, type }) => target.endsWith(ending) && given === type);
  return PLAIN_PATH.test(target) ? found?.kind : undefined;
}

/** A push opens with this GET. */
export function opensPush(target: string): boolean {
  return new URLSearchParams(target.replace(/^[^?]*/, "")).getAll("service").includes("git-receive-pack");
}

/** Null unless it asks to download. It is written anew, since parsers differ on a repeated key and on its case. */
export async function readDownloadBatch(body: Readable): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let length = 0;
  for (let chunk = await readChunk(body); chunk !== null; chunk = await readChunk(body)) {
    length += chunk.length;
    if (length > MAX_BATCH_BYTES) return null;
    chunks.push(chunk);
  }
  try {
    return Buffer.from(JSON.stringify(DownloadBatch.parse(JSON.parse(String(Buffer.concat(chunks))))));
  } catch {
    return null;
  }
}
