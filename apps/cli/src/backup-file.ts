import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { VERSION } from "./settings.ts";
import { messageOf } from "./terminal.ts";

const FORMAT = 1;
const MAX_HEADER_BYTES = 8192;

/** A backup is this as one line of JSON, and then pg_dump's archive. */
const Header = z.object({ nightjarBackup: z.int(), version: z.string(), secretKey: z.string().min(1) });

export interface Backup {
  secretKey: string;
  openDump(): Readable;
}

export function headerFor(secretKey: string): string {
  const header = { nightjarBackup: FORMAT, version: VERSION, madeAt: new Date().toISOString(), secretKey };
  return `${JSON.stringify(header)}\n`;
}

function parseHeader(line: Buffer, file: string): z.infer<typeof Header> {
  try {
    return Header.parse(JSON.parse(line.toString()));
  } catch {
    throw new Error(`${file} is not a Nightjar backup.`);
  }
}

export async function readBackup(file: string): Promise<Backup> {
  const start = await buffer(createReadStream(file, { end: MAX_HEADER_BYTES })).catch((error: unknown) => {
    throw new Error(`Cannot read ${file}: ${messageOf(error)}`);
  });
  const headerBytes = start.indexOf("\n") + 1;
  const { nightjarBackup, version, secretKey } = parseHeader(start.subarray(0, headerBytes), file);
  if (nightjarBackup > FORMAT)
    throw new Error(`A newer Nightjar (${version}) wrote ${file}. Upgrade this one.`);
  return { secretKey, openDump: () => createReadStream(file, { start: headerBytes }) };
}
