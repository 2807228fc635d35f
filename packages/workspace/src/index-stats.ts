import { hash } from "node:crypto";
import { garbled } from "./scan.ts";
import type { RawPath } from "./trees.ts";

const HEADER = Buffer.from("DIRC\0\0\0\x02", "latin1");
const CHECKSUM_BYTES = 20;
/** Where an entry of git's index, version 2, has each field. */
const AT = {
  ctime: 0,
  ctimeNs: 4,
  mtimeNs: 12,
  device: 16,
  inode: 20,
  owner: 28,
  group: 32,
  path: 62,
} as const;
const FIELDS = [AT.ctime, AT.ctimeNs, AT.mtimeNs, AT.device, AT.inode, AT.owner, AT.group];
/** Bounded, since `BigInt` takes long over many digits. */
const STAT =
  /^(\d{1,20})\.(\d{1,20}) -?\d+\.(\d{1,20}) (\d{1,20}) (\d{1,20}) (\d{1,20}) (\d{1,20}) \.\/(.+)$/s;

/**
 * A copied disk has other inodes and change times, so git would hash every file again. `core.checkStat=minimal`
 * avoids that, but would for ever miss a file that is moved over another of its size and second. So the index gets
 * the new values, as inspect.sh prints them. Sizes and modification seconds stay, and still give a change away.
 */
export function withStats(index: Buffer, records: string[]): Buffer {
  const end = index.length - CHECKSUM_BYTES;
  if (end < HEADER.length + 4 || !index.subarray(0, HEADER.length).equals(HEADER)) throw garbled();
  const stats = new Map<RawPath, string[]>();
  for (const record of records) {
    const [, ...values] = STAT.exec(record) ?? [];
    stats.set(values.pop() ?? "", values);
  }
  const body = Buffer.from(index.subarray(0, end));
  let entry = HEADER.length + 4;
  for (let left = body.readUInt32BE(HEADER.length); left > 0; left--) {
    const pathEnd = body.indexOf(0, entry + AT.path);
    if (pathEnd < 0) throw garbled();
    const values = stats.get(body.toString("latin1", entry + AT.path, pathEnd)) ?? [];
    for (const [field, value] of values.entries())
      body.writeUInt32BE(Number(BigInt.asUintN(32, BigInt(value))), entry + (FIELDS[field] ?? 0));
    entry += (pathEnd - entry + 8) & ~7;
  }
  return Buffer.concat([body, hash("sha1", body, "buffer")]);
}
