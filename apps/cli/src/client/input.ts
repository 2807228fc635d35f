import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { ATTACHMENT_LIMITS, INPUT_LIMITS } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { messageOf } from "../terminal.ts";
import { UsageError } from "./exit-codes.ts";

export const STANDARD_INPUT = "-";
const MOST_BYTES_PER_CHAR = 4;
const FAULTS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "you may not read it",
};

export interface LoadedFile {
  name: string;
  bytes: Buffer;
}

function nameOf(path: string): string {
  return path === STANDARD_INPUT ? "standard input" : path;
}

/** Stops reading at the limit, since a pipe may have no end. */
export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === STANDARD_INPUT ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > maxBytes) throw new Error(`it holds more than ${maxBytes.toLocaleString("en")} bytes`);
      chunks.push(chunk);
    }
  } catch (error) {
    const fault = FAULTS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new Error(`Cannot read ${nameOf(path)}: ${fault}.`);
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string, maxChars: number): Promise<string> {
  const bytes = await readBytes(path, maxChars * MOST_BYTES_PER_CHAR);
  // The tables of other encodings are slow to load.
  const text =
    isUtf8(bytes) && !bytes.includes(0)
      ? new TextDecoder().decode(bytes)
      : (await import("@nightjar/api/saved-text")).decodeSavedText(bytes);
  if (text === null) throw new Error(`Cannot read ${nameOf(path)}: it is not text.`);
  return text.replace(/\r\n?/g, "\n");
}

/** The words, and then standard input if one of them is `-`, or if there are none and it is piped. */
export async function readMessage(words: string[], noun: string): Promise<string> {
  const typed = words.filter((word) => word !== STANDARD_INPUT).join(" ");
  const isPiped = words.includes(STANDARD_INPUT) || (words.length === 0 && !process.stdin.isTTY);
  const piped = isPiped ? await readText(STANDARD_INPUT, INPUT_LIMITS.messageChars) : "";
  const text = [typed, piped].filter(Boolean).join("\n\n").trim();
  if (!text) throw new UsageError(`The ${noun} is missing. Give it as an argument, or on standard input.`);
  if (text.length > INPUT_LIMITS.messageChars) {
    const limit = INPUT_LIMITS.messageChars.toLocaleString("en");
    throw new UsageError(`The ${noun} is longer than ${limit} characters. Pass the bulk with --attach.`);
  }
  return text;
}

export function loadFiles(paths: string[] = []): Promise<LoadedFile[]> {
  const { filesPerMessage, uploadBytes } = ATTACHMENT_LIMITS;
  if (paths.length > filesPerMessage)
    throw new UsageError(`--attach takes at most ${filesPerMessage} files.`);
  if (paths.includes(STANDARD_INPUT)) throw new UsageError("--attach takes a file, not standard input.");
  return Promise.all(
    paths.map(async (path) => ({ name: basename(path), bytes: await readBytes(path, uploadBytes) })),
  );
}

/** Undefined for none, which a server from before attachments takes too. */
export async function upload(client: NightjarClient, files: LoadedFile[]): Promise<string[] | undefined> {
  const ids: string[] = [];
  for (const { name, bytes } of files) ids.push((await client.attachments.createUpload(name, bytes)).id);
  return ids.length > 0 ? ids : undefined;
}
