import { join } from "node:path";
import { type LfsObject, POINTER_BYTES, parsePointer } from "./lfs-format.ts";
import type { ObjectStore } from "./object-store.ts";
import { withTemporaryFolder } from "./temporary.ts";
import { asRecords, changesBetween, type FileVersion, isRegularFile, type RawPath } from "./trees.ts";

export interface Pointer extends LfsObject {
  path: RawPath;
}

export async function usesLfs(mirror: ObjectStore, commit: string | null): Promise<boolean> {
  if (!commit) return false;
  const search = ["grep", "--quiet", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
  return (await mirror.tryGitOnce(search)).ok;
}

/** What these blobs point to, by blob id. `sizes` has their own sizes. */
export async function readPointers(
  store: ObjectStore,
  sizes: Map<string, number>,
): Promise<Map<string, LfsObject>> {
  const likely = [...sizes].filter(([, size]) => size >= POINTER_BYTES.least && size <= POINTER_BYTES.most);
  const objects = new Map<string, LfsObject>();
  for await (const { id, bytes } of store.readBlobs(likely.map(([id]) => id))) {
    const object = parsePointer(bytes);
    if (object) objects.set(id, object);
  }
  return objects;
}

/** The files that are pointers in `to`, and differ in `from`. */
export async function changedPointers(store: ObjectStore, from: string, to: string): Promise<Pointer[]> {
  const files: FileVersion[] = (await changesBetween(store, from, to)).flatMap(({ path, after }) =>
    isRegularFile(after) ? [{ path, id: after.id }] : [],
  );
  const objects = await readPointers(store, await store.sizesOf(files.map(({ id }) => id)));
  return files.flatMap(({ path, id }) => {
    const object = objects.get(id);
    return object ? [{ path, ...object }] : [];
  });
}

/** Those that the tree's attributes give to LFS. Any other is a text file, as in a test of LFS. */
export async function trackedOf(store: ObjectStore, tree: string, pointers: Pointer[]): Promise<Pointer[]> {
  if (pointers.length === 0) return [];
  return withTemporaryFolder(store.scratchFolder, async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    await store.git(["read-tree", tree], { env });
    const input = asRecords(pointers.map(({ path }) => path));
    const listing = await store.git(["check-attr", "--cached", "-z", "--stdin", "filter"], { env, input });
    const values = [...listing.toString("latin1").matchAll(/[^\0]+\0filter\0([^\0]*)\0/gy)];
    return pointers.filter((_, index) => values[index]?.[1] === "lfs");
  });
}

/** Each once, and with nothing of its path, which a server has no need of. */
export function objectsOf(pointers: LfsObject[]): LfsObject[] {
  return [...new Map(pointers.map(({ oid, size }) => [oid, { oid, size }])).values()];
}
