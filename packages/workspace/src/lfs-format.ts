import { hash } from "node:crypto";
import { GitError } from "./contract.ts";

export interface LfsObject {
  /** The content's SHA-256. */
  oid: string;
  size: number;
}

export interface LfsContent {
  oid: string;
  bytes: Buffer;
}

export const POINTER_BYTES = { least: 120, most: 150 } as const;
const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([\da-f]{64})\nsize (\d{1,15})\n$/;
const FRAME = /^([\da-f]{64}) (\d{1,15})\n/;

/** Null for any other file, and for a pointer that needs an extension of git-lfs. */
export function parsePointer(bytes: Buffer): LfsObject | null {
  const [, oid, size] = (bytes.length <= POINTER_BYTES.most && POINTER.exec(bytes.toString("latin1"))) || [];
  return oid ? { oid, size: Number(size) } : null;
}

/** Where git-lfs keeps an object, within a git folder. */
export function objectPath(oid: string): string {
  return `lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}

/** Content travels to and from a sandbox, and ahead of a checkpoint's pack, with this line before it. */
export function frameHeader({ oid, size }: LfsObject): Buffer {
  return Buffer.from(`${oid} ${size}\n`);
}

export function withFrames(contents: LfsContent[], pack: Buffer): Buffer {
  if (contents.length === 0) return pack;
  const frames = contents.flatMap(({ oid, bytes }) => [frameHeader({ oid, size: bytes.length }), bytes]);
  return Buffer.concat([...frames, pack]);
}

export function splitFrames(framed: Buffer): { contents: LfsContent[]; rest: Buffer } {
  const contents: LfsContent[] = [];
  for (let rest = framed; ; ) {
    const [header, oid = "", size] = FRAME.exec(rest.toString("latin1", 0, POINTER_BYTES.most)) ?? [];
    if (!header) return { contents, rest };
    const bytes = rest.subarray(header.length, header.length + Number(size));
    if (hash("sha256", bytes) !== oid)
      throw new GitError("checkpoint", "An LFS file's content does not match its pointer.");
    contents.push({ oid, bytes });
    rest = rest.subarray(header.length + bytes.length);
  }
}
