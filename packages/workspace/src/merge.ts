import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GitError } from "./contract.ts";
import { readable } from "./git.ts";
import { parsePointer } from "./lfs-format.ts";
import type { ObjectStore } from "./object-store.ts";
import { withTemporaryFolder } from "./temporary.ts";
import {
  asRecords,
  type Change,
  changesBetween,
  type Entry,
  foldersOf,
  isRegularFile,
  type RawPath,
  renamesBetween,
} from "./trees.ts";

export interface Merge {
  tree: string;
  conflicts: RawPath[];
  /** The conflicts that were written between markers. */
  marked: RawPath[];
}

/** `overwrite` takes the carried side. `mark` writes both between markers, or else keeps the other side. */
type OnConflict = "overwrite" | "mark";

const LABELS = { agent: "the agent's version", people: "the branch's version" } as const;
/** The labels tell our markers from those that a repo holds on purpose, as in its tests. */
const MARKER = `^(<{7} ${LABELS.agent}|>{7} ${LABELS.people})`;
/** `git merge-file` exits with the number of conflicts, up to this, and with more when it fails. */
const MOST_COUNTED_CONFLICTS = 127;

interface Resolution {
  entry: Entry | null;
  outcome: "clean" | "conflict" | "marked";
}

/** Carries the agent's changes, `from` one tree `to` another, `onto` a third. It needs no working tree. */
export async function carryChanges(
  store: ObjectStore,
  { from, to, onto }: { from: string; to: string; onto: string },
  onConflict: OnConflict = "overwrite",
): Promise<Merge> {
  if (from === onto || to === onto) return { tree: to, conflicts: [], marked: [] };
  if (from === to) return { tree: onto, conflicts: [], marked: [] };
  const agent = await changesBetween(store, from, to);
  const other = new Map((await changesBetween(store, from, onto)).map((change) => [change.path, change]));
  const editsAGoneFile = agent.some(({ path, after }) => after && other.get(path)?.after === null);
  const renames = editsAGoneFile ? await renamesBetween(store, from, onto) : new Map<RawPath, RawPath>();
  const touched = new Set(agent.map(({ path }) => path));

  const entries = new Map<RawPath, Entry | null>();
  const conflicts: RawPath[] = [];
  const marked: RawPath[] = [];
  for (const change of agent) {
    const moved = renames.get(change.path);
    const path = moved !== undefined && change.after && !touched.has(moved) ? moved : change.path;
    const rival = other.get(path);
    const { entry, outcome }: Resolution = rival
      ? await resolve(store, change, rival.after, onConflict)
      : { entry: change.after, outcome: "clean" };
    entries.set(path, entry);
    if (outcome !== "clean") conflicts.push(path);
    if (outcome === "marked") marked.push(path);
  }
  const clashes = fileFolderClashes(agent, [...other.values()]);
  for (const clash of onConflict === "mark" ? clashes : []) {
    for (const path of entries.keys()) if (`${path}/`.startsWith(`${clash}/`)) entries.delete(path);
  }
  return { tree: await writeTree(store, onto, entries), conflicts: [...conflicts, ...clashes], marked };
}

/** `carryChanges` follows only the renames in `onto`, so those of the other side would pass for conflicts. */
export async function carryEitherWay(
  store: ObjectStore,
  { from, to, onto }: { from: string; to: string; onto: string },
  onConflict?: OnConflict,
): Promise<Merge> {
  const merge = await carryChanges(store, { from, to, onto }, onConflict);
  if (merge.conflicts.length === merge.marked.length) return merge;
  const turned = await carryChanges(store, { from, to: onto, onto: to });
  return turned.conflicts.length === 0 ? turned : merge;
}

/** The files in which `to` has more of a merge's markers than `from`. */
export async function filesWithMarkers(store: ObjectStore, from: string, to: string): Promise<RawPath[]> {
  const count = async (entry: Entry | null): Promise<number> => {
    const text = isRegularFile(entry) ? await store.git(["cat-file", "blob", entry.id]) : "";
    return text.toString().match(new RegExp(MARKER, "gm"))?.length ?? 0;
  };
  const paths: RawPath[] = [];
  for (const { path, before, after } of await changesBetween(store, from, to, [`-G${MARKER}`])) {
    if ((await count(after)) > (await count(before))) paths.push(path);
  }
  return paths;
}

function same(a: Entry | null, b: Entry | null): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

async function resolve(
  store: ObjectStore,
  { before, after }: Change,
  other: Entry | null,
  onConflict: OnConflict,
): Promise<Resolution> {
  if (same(after, other) || same(before, other)) return { entry: after, outcome: "clean" };
  const unmerged: Resolution = { entry: onConflict === "mark" ? other : after, outcome: "conflict" };
  // Two new files of one name have no common lines, but markers can still show both.
  const hasStart = before ? isRegularFile(before) : onConflict === "mark";
  if (!hasStart || !isRegularFile(after) || !isRegularFile(other)) return unmerged;
  const mode = after.mode === before?.mode ? other.mode : after.mode;
  if (after.id === before?.id) return { entry: { mode, id: other.id }, outcome: "clean" };
  if (other.id === before?.id || other.id === after.id)
    return { entry: { mode, id: after.id }, outcome: "clean" };
  return withTemporaryFolder(store.scratchFolder, async (cwd): Promise<Resolution> => {
    for (const [name, entry] of Object.entries({ after, before, other })) {
      const bytes = entry ? await store.git(["cat-file", "blob", entry.id]) : Buffer.alloc(0);
      // An LFS file's pointer has lines, but they are not its content's.
      if (parsePointer(bytes)) return unmerged;
      await writeFile(join(cwd, name), bytes);
    }
    const labels = [LABELS.agent, "before", LABELS.people].flatMap((label) => ["-L", label]);
    const args = ["merge-file", "--stdout", ...labels, "after", "before", "other"];
    const plain = await store.tryGit(args, { cwd });
    // Binary files cannot be merged by line.
    if (plain.truncated || plain.exitCode === null || plain.exitCode > MOST_COUNTED_CONFLICTS)
      return unmerged;
    const input =
      plain.ok || onConflict === "mark" ? plain.stdout : await store.git([...args, "--ours"], { cwd });
    const entry = { mode, id: await store.gitLine(["hash-object", "-w", "--stdin"], { input }) };
    if (plain.ok) return { entry, outcome: "clean" };
    return { entry, outcome: onConflict === "mark" ? "marked" : "conflict" };
  });
}

/** Paths that one side has as a file and the other as a folder. */
function fileFolderClashes(left: Change[], right: Change[]): RawPath[] {
  const clashes = (files: Change[], others: Change[]): RawPath[] => {
    const folders = new Set(others.flatMap(({ path, after }) => (after ? foldersOf(path) : [])));
    return files.filter(({ path, after }) => after && folders.has(`${path}/`)).map(({ path }) => path);
  };
  return [...clashes(left, right), ...clashes(right, left)];
}

/** Rejects a start that holds a path such as `.git` or `..`, and skips such an entry. */
export function writeTree(
  store: ObjectStore,
  start: string,
  entries: Map<RawPath, Entry | null>,
): Promise<string> {
  return withTemporaryFolder(store.scratchFolder, async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    const read = await store.tryGit(["read-tree", start], { env });
    if (!read.ok)
      throw new GitError("checkpoint", `The files hold an unsafe path: ${readable(read.complaint)}`);
    const rows = [...entries].map(
      ([path, entry]) => `${entry?.mode ?? 0} ${entry?.id ?? "0".repeat(40)}\t${path}`,
    );
    await store.git(["update-index", "-z", "--index-info"], { env, input: asRecords(rows) });
    return store.gitLine(["write-tree"], { env });
  });
}
