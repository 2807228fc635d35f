import type { CommitFiles } from "./contract.ts";
import type { ObjectStore } from "./object-store.ts";
import { displayPath, filesAt, LINK_MODE, SUBMODULE_MODE } from "./trees.ts";

const KINDS = { [LINK_MODE]: "link", [SUBMODULE_MODE]: "submodule", "100755": "executable" } as const;

export const NO_FILES: CommitFiles = { kinds: new Map(), read: async () => new Map() };

export async function commitFiles(store: ObjectStore, commit: string): Promise<CommitFiles> {
  const entries = new Map((await filesAt(store, commit)).map((entry) => [displayPath(entry.path), entry]));
  const idOf = (path: string): string => entries.get(path)?.id ?? "";
  return {
    kinds: new Map(
      entries.entries().map(([path, { mode }]) => [path, KINDS[mode as keyof typeof KINDS] ?? "file"]),
    ),
    async read(paths, { fileBytes, totalBytes }) {
      const wanted: string[] = [];
      let room = totalBytes;
      for (const [id, size] of await store.sizesOf([...new Set(paths.map(idOf).filter(Boolean))])) {
        if (size > Math.min(fileBytes, room)) continue;
        room -= size;
        wanted.push(id);
      }
      const blobs = new Map(
        (await Array.fromAsync(store.readBlobs(wanted))).map(({ id, bytes }) => [id, bytes]),
      );
      return new Map(
        paths.flatMap((path) => {
          const bytes = blobs.get(idOf(path));
          return bytes ? [[path, bytes]] : [];
        }),
      );
    },
  };
}
