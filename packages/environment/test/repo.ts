import { hash } from "node:crypto";
import type { RepoFiles } from "../src/index.ts";

/** An object stands for its JSON, and null for a file that cannot be read. */
export type Contents = Record<string, string | Buffer | object | null>;

export function bytesOf(content: string | Buffer | object): Buffer {
  if (Buffer.isBuffer(content)) return content;
  return Buffer.from(typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

export function repo(contents: Contents): RepoFiles {
  const files = new Map(
    Object.entries(contents).map(([path, one]) => [path, one === null ? null : bytesOf(one)]),
  );
  return {
    ids: new Map([...files].map(([path, bytes]) => [path, hash("sha1", bytes ?? "")])),
    read: async (path) => files.get(path) ?? null,
  };
}

export function empty(...paths: string[]): Contents {
  return Object.fromEntries(paths.map((path) => [path, ""]));
}

/** The same files as Windows tools save them. */
export function fromWindows(contents: Contents, encoding: "utf8" | "utf16le" = "utf8"): Contents {
  const save = (one: string | object): Buffer =>
    Buffer.from(`\uFEFF${bytesOf(one).toString().replaceAll("\n", "\r\n")}`, encoding);
  return Object.fromEntries(Object.entries(contents).map(([path, one]) => [path, one && save(one)]));
}
