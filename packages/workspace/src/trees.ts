import type { FileChange } from "@nightjar/protocol";
import { type GitResult, readable } from "./git.ts";
import type { ObjectStore } from "./object-store.ts";

/** A path's bytes, one to a character, since a file's name need not be UTF-8. */
export type RawPath = string;

export interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  path: RawPath;
  before: Entry | null;
  after: Entry | null;
}

export interface FileVersion {
  path: RawPath;
  id: string;
}

export const LINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";
const NAMED_PATHS = 20;

export function displayPath(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function rawPath(path: string): RawPath {
  return Buffer.from(path).toString("latin1");
}

/** For a sentence. */
export function listPaths(paths: string[]): string {
  const more = paths.length > NAMED_PATHS ? ` and ${paths.length - NAMED_PATHS} more` : "";
  return readable(paths.slice(0, NAMED_PATHS).join(", ")) + more;
}

export function asRecords(records: RawPath[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");
}

export function fromRecords(bytes: Buffer): RawPath[] {
  return bytes.toString("latin1").split("\0").slice(0, -1);
}

/** The records of a stream, as many at a time as have arrived. */
export async function* splitStream(
  stream: AsyncIterable<Uint8Array>,
  ending: string,
): AsyncGenerator<string[]> {
  let rest = "";
  for await (const chunk of stream) {
    const records = (rest + Buffer.from(chunk).toString("latin1")).split(ending);
    rest = records.pop() ?? "";
    yield records;
  }
}

/** Outermost first, each with its final slash. */
export function foldersOf(path: RawPath): RawPath[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

export function isRegularFile(entry: Entry | null): entry is Entry {
  return entry?.mode.startsWith("100") ?? false;
}

/** Reads what git prints with `--raw -z`. */
export function parseChanges(raw: string): Change[] {
  const entry = (mode = "", id = ""): Entry | null => (mode === "000000" ? null : { mode, id });
  const rows = raw.matchAll(/:(\d{6}) (\d{6}) ([\da-f]{40}) ([\da-f]{40}) [A-Z]\0([^\0]+)\0/gy);
  return [...rows].map(([, oldMode, newMode, oldId, newId, path = ""]) => ({
    path,
    before: entry(oldMode, oldId),
    after: entry(newMode, newId),
  }));
}

function parseListing(listing: Buffer): (FileVersion & Entry)[] {
  const rows = listing.toString("latin1").matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/gy);
  return Array.from(rows, ([, mode = "", id = "", path = ""]) => ({ path, mode, id }));
}

export async function filesIn(store: ObjectStore, tree: string): Promise<(FileVersion & Entry)[]> {
  return parseListing(await store.git(["ls-tree", "-r", "-z", tree]));
}

/** The same for a commit that was fetched, whose listing is remembered. */
export async function filesAt(mirror: ObjectStore, commit: string | null): Promise<(FileVersion & Entry)[]> {
  return commit ? parseListing(await mirror.gitOnce(["ls-tree", "-r", "-z", commit])) : [];
}

export async function idsByPath(store: ObjectStore, commit: string): Promise<Map<string, string>> {
  return new Map((await filesAt(store, commit)).map(({ path, id }) => [displayPath(path), id]));
}

async function diffTrees(store: ObjectStore, flags: string[], from: string, to: string): Promise<string> {
  return (await store.git(["diff-tree", "-r", "-z", ...flags, from, to])).toString("latin1");
}

export async function changesBetween(
  store: ObjectStore,
  from: string,
  to: string,
  filters: string[] = [],
): Promise<Change[]> {
  return from === to ? [] : parseChanges(await diffTrees(store, ["--raw", ...filters], from, to));
}

/** New paths by old path. */
export async function renamesBetween(
  store: ObjectStore,
  from: string,
  to: string,
): Promise<Map<RawPath, RawPath>> {
  const listing = await diffTrees(store, ["--name-status", "--find-renames", "--diff-filter=R"], from, to);
  const rows = listing.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/gy);
  return new Map(rows.map(([, oldPath = "", newPath = ""]) => [oldPath, newPath]));
}

export async function filesBetween(store: ObjectStore, from: string, to: string): Promise<FileChange[]> {
  const lines = (count = "-"): number | null => (count === "-" ? null : Number(count));
  const listing = await diffTrees(store, ["--numstat", "--find-renames"], from, to);
  const rows = listing.matchAll(/(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/gy);
  return [...rows].map(([, added, removed, oldPath, path = ""]) => ({
    path: displayPath(path),
    ...(oldPath && { oldPath: displayPath(oldPath) }),
    added: lines(added),
    removed: lines(removed),
  }));
}

/** Cut at a line's end, with a note, when longer than `maxBytes`. */
export async function readablePatch(
  store: ObjectStore,
  from: string,
  to: string,
  maxBytes: number,
): Promise<Buffer> {
  const patch = await store.tryGit(["diff-tree", "--patch", "--find-renames", from, to], {
    config: { "core.quotePath": "false" },
    maxOutputBytes: maxBytes,
  });
  if (patch.ok) return patch.stdout;
  const whole = patch.stdout.subarray(0, patch.stdout.lastIndexOf("\n") + 1);
  return Buffer.concat([whole, Buffer.from("[The rest of this diff is not shown.]\n")]);
}

export function applicablePatch(store: ObjectStore, from: string, to: string): Promise<GitResult> {
  return store.tryGit(["diff-tree", "--patch", "--binary", "--find-renames", from, to]);
}
