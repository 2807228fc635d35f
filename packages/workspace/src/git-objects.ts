import { hash } from "node:crypto";
import { constants } from "node:fs";
import { deflateSync } from "node:zlib";
import type { Entry, RawPath } from "./trees.ts";

export const FOLDER_MODE = "40000";

const { S_IFMT, S_IFREG, S_IXUSR } = constants;
const ID_BYTES = 20;
const PACK_TYPES = { tree: 2, blob: 3, delta: 7 } as const;
/** One instruction of a delta inserts at most this many bytes. */
const INSERT_BYTES = 127;
/** The instruction to copy, with all four bytes of its offset and all three of its length. */
const COPY = 0xff;
export const MAX_COPY_BYTES = 0xffffff;

export interface GitObject {
  type: "blob" | "tree";
  id: string;
  bytes: Buffer;
}

export interface NewObject extends GitObject {
  /** The version that it replaces, which whoever reads the pack must have. At most `MAX_COPY_BYTES` long. */
  base: Omit<GitObject, "type"> | null;
}

function withHeader({ type, bytes }: Omit<GitObject, "id">): Buffer {
  return Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
}

export function gitObject(type: GitObject["type"], bytes: Buffer): GitObject {
  return { type, bytes, id: hash("sha1", withHeader({ type, bytes })) };
}

/** As a file of its own in a store. */
export function looseForm(object: GitObject): Buffer {
  return deflateSync(withHeader(object), { level: 1 });
}

/** Old repos have modes such as 040000 and 100664, for which git can refuse a new tree. */
function modernMode(mode: number): string {
  if ((mode & S_IFMT) !== S_IFREG) return (mode & S_IFMT).toString(8);
  return mode & S_IXUSR ? "100755" : "100644";
}

export function parseTree(bytes: Buffer): Map<RawPath, Entry> {
  const entries = new Map<RawPath, Entry>();
  for (let start = 0; start < bytes.length; ) {
    const space = bytes.indexOf(" ", start);
    const id = bytes.indexOf(0, space) + 1;
    const mode = modernMode(Number.parseInt(bytes.toString("latin1", start, space), 8));
    start = id + ID_BYTES;
    entries.set(bytes.toString("latin1", space + 1, id - 1), { mode, id: bytes.toString("hex", id, start) });
  }
  return entries;
}

export function treeObject(entries: Map<RawPath, Entry>): GitObject {
  const sorted = [...entries]
    .map(([name, { mode, id }]) => ({ name, mode, id, key: mode === FOLDER_MODE ? `${name}/` : name }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const rows = sorted.map(
    ({ name, mode, id }) => `${mode} ${name}\0${Buffer.from(id, "hex").toString("latin1")}`,
  );
  return gitObject("tree", Buffer.from(rows.join(""), "latin1"));
}

/** Seven bits a byte, lowest first. */
function varint(value: number): number[] {
  return value < 0x80 ? [value] : [0x80 | (value & 0x7f), ...varint(value >>> 7)];
}

function copy(offset: number, length: number): Buffer[] {
  const instruction = Buffer.alloc(8, COPY);
  instruction.writeUInt32LE(offset, 1);
  instruction.writeUIntLE(length, 5, 3);
  return length > 0 ? [instruction] : [];
}

/** Keeps what both begin and end with, which is nearly all after one edit. */
function delta(base: Buffer, bytes: Buffer): Buffer {
  const shortest = Math.min(base.length, bytes.length);
  let [head, tail] = [0, 0];
  while (head < shortest && base[head] === bytes[head]) head++;
  while (head + tail < shortest && base[base.length - 1 - tail] === bytes[bytes.length - 1 - tail]) tail++;
  const parts = [Buffer.from([...varint(base.length), ...varint(bytes.length)]), ...copy(0, head)];
  for (let at = head; at < bytes.length - tail; at += INSERT_BYTES) {
    const piece = bytes.subarray(at, Math.min(at + INSERT_BYTES, bytes.length - tail));
    parts.push(Buffer.of(piece.length), piece);
  }
  return Buffer.concat([...parts, ...copy(base.length - tail, tail)]);
}

function packEntry({ type, bytes, base }: NewObject): Buffer[] {
  // Git refuses a delta of under four bytes, which one to an empty file would be.
  const against = bytes.length > 0 ? base : null;
  const data = against ? delta(against.bytes, bytes) : bytes;
  const first = (PACK_TYPES[against ? "delta" : type] << 4) | (data.length & 0xf);
  const header = data.length <= 0xf ? [first] : [0x80 | first, ...varint(data.length >>> 4)];
  return [Buffer.from(header), Buffer.from(against?.id ?? "", "hex"), deflateSync(data)];
}

/** A thin pack. Git refuses one that holds an object twice, or holds one of its own bases. */
export function packOf(objects: NewObject[]): Buffer {
  const byId = new Map(objects.map((object) => [object.id, object]));
  for (const { base } of objects) if (base) byId.delete(base.id);
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(byId.size, header.length - 4);
  const body = Buffer.concat([header, ...byId.values().flatMap(packEntry)]);
  return Buffer.concat([body, hash("sha1", body, "buffer")]);
}
