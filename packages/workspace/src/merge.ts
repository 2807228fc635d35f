import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GitError } from "./contract.ts";
import { readable } from "./git.ts";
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
  /** Where the two sides conflict, it holds the agent's. */
  tree: string;
  conflicts: RawPath[];
}

interface Resolution {
  entry: Entry | null;
  clean: boolean;
}

/** Carries the agent's changes, `from` one tree `to` another, `onto` a third. It needs no working tree. */
export async function carryChanges(
  store: ObjectStore,
  { from, to, onto }: { from: string; to: string; onto: string },
): Promise<Merge> {
  if (from === onto || to === onto) return { tree: to, conflicts: [] };
  if (from === to) return { tree: onto, conflicts: [] };
  const agent = await changesBetween(store, from, to);
  const other = new Map((await changesBetween(store, from, onto)).map((change) => [change.path, change]));
  const editsAGoneFile = agent.some(({ path, after }) => after && other.get(path)?.after === null);
  const renames = editsAGoneFile ? await renamesBetween(store, from, onto) : new Map<RawPath, RawPath>();
  const touched = new Set(agent.map(({ path }) => path));

  const entries = new Map<RawPath, Entry | null>();
  const conflicts: RawPath[] = [];
  for (const change of agent) {
    const moved = renames.get(change.path);
    const path = moved !== undefined && change.after && !touched.has(moved) ? moved : change.path;
    const rival = other.get(path);
    const { entry, clean } = rival
      ? await resolve(store, change, rival.after)
      : { entry: change.after, clean: true };
    entries.set(path, entry);
    if (!clean) conflicts.push(path);
  }
  conflicts.push(...fileFolderClashes(agent, [...other.values()]));
  return { tree: await writeTree(store, onto, entries), conflicts };
}

function same(a: Entry | null, b: Entry | null): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

async function resolve(
  store: ObjectStore,
  { before, after }: Change,
  other: Entry | null,
): Promise<Resolution> {
  if (same(after, other) || same(before, other)) return { entry: after, clean: true };
  if (!isRegularFile(before) || !isRegularFile(after) || !isRegularFile(other))
    return { entry: after, clean: false };
  const mode = after.mode === before.mode ? other.mode : after.mode;
  if (after.id === before.id) return { entry: { mode, id: other.id }, clean: true };
  if (other.id === before.id || other.id === after.id) return { entry: { mode, id: after.id }, clean: true };
  return withTemporaryFolder(store.scratchFolder, async (cwd) => {
    for (const [name, { id }] of Object.entries({ other, before, after })) {
      await writeFile(join(cwd, name), await store.git(["cat-file", "blob", id]));
    }
    const args = ["merge-file", "--stdout", "other", "before", "after"];
    const plain = await store.tryGit(args, { cwd });
    const merged = plain.ok ? plain : await store.tryGit([...args, "--theirs"], { cwd });
    // Binary files cannot be merged by line.
    const id = merged.ok
      ? await store.gitLine(["hash-object", "-w", "--stdin"], { input: merged.stdout })
      : after.id;
    return { entry: { mode, id }, clean: plain.ok };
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
