import { constants } from "node:fs";

/** Parents must come before their children. */
export type ArchiveEntry = { name: string } & (
  | { type: "folder" }
  | { type: "file"; content: Buffer | string; mode?: number }
  | { type: "link"; content: string }
);

const MODES = {
  folder: constants.S_IFDIR | 0o755,
  file: constants.S_IFREG,
  link: constants.S_IFLNK | 0o777,
};

/** An initramfs whose files are root's. Linux reads several that follow each other as one. */
export function packInitramfs(entries: ArchiveEntry[]): Buffer {
  const records = entries.map((entry) => {
    const mode = MODES[entry.type] | (entry.type === "file" ? (entry.mode ?? 0o644) : 0);
    return record(entry.name, mode, Buffer.from(entry.type === "folder" ? "" : entry.content));
  });
  return Buffer.concat([...records, record("TRAILER!!!", 0, Buffer.alloc(0))]);
}

/** The "newc" format. The fields left at zero are the inode, owner, group, time, devices and checksum. */
function record(name: string, mode: number, content: Buffer): Buffer {
  const fields = [0, mode, 0, 0, 1, 0, content.length, 0, 0, 0, 0, Buffer.byteLength(name) + 1, 0];
  const header = `070701${fields.map((field) => field.toString(16).padStart(8, "0")).join("")}${name}\0`;
  return Buffer.concat([padded(Buffer.from(header)), padded(content)]);
}

function padded(bytes: Buffer): Buffer {
  return Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
}
