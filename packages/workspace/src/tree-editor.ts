import { LRUCache } from "lru-cache";
import { FOLDER_MODE, MAX_COPY_BYTES, type NewObject, parseTree, treeObject } from "./git-objects.ts";
import type { ObjectReader } from "./object-reader.ts";
import type { Entry, RawPath } from "./trees.ts";

export interface Folder {
  id: string;
  bytes: Buffer;
  entries: Map<RawPath, Entry>;
}

const REMEMBERED_FOLDERS = 64;

/** Looks paths up in trees and writes new ones, reading only the folders on the way. */
export class TreeEditor {
  private readonly reader: ObjectReader;
  private readonly folders = new LRUCache<string, Folder>({ max: REMEMBERED_FOLDERS });

  constructor(reader: ObjectReader) {
    this.reader = reader;
  }

  /** From the top to the one that would hold `path`. Null when the tree lacks one of them. */
  async foldersTo(tree: string, path: RawPath): Promise<Folder[] | null> {
    const top = await this.folder(tree);
    const slash = path.indexOf("/");
    if (!top || slash < 0) return top && [top];
    const next = top.entries.get(path.slice(0, slash));
    const rest = next?.mode === FOLDER_MODE && (await this.foldersTo(next.id, path.slice(slash + 1)));
    return rest ? [top, ...rest] : null;
  }

  /** The new trees, the top one last. Each path's folders must exist. */
  async withFiles(tree: string, files: [RawPath, Entry][]): Promise<NewObject[]> {
    const base = await this.folder(tree);
    if (!base) throw new Error(`Could not read the tree ${tree}.`);
    const entries = new Map(base.entries);
    const made: NewObject[] = [];
    for (const [folder, inside] of Map.groupBy(files, ([path]) => path.slice(0, path.indexOf("/") + 1))) {
      if (folder === "") {
        for (const [name, entry] of inside) entries.set(name, entry);
        continue;
      }
      const name = folder.slice(0, -1);
      const below = inside.map(([path, entry]): [RawPath, Entry] => [path.slice(folder.length), entry]);
      made.push(...(await this.withFiles(entries.get(name)?.id ?? "", below)));
      entries.set(name, { mode: FOLDER_MODE, id: made.at(-1)?.id ?? "" });
    }
    const object = treeObject(entries);
    this.remember({ ...object, entries });
    return [...made, { ...object, base }];
  }

  private async folder(id: string): Promise<Folder | null> {
    const known = this.folders.get(id);
    if (known) return known;
    const bytes = await this.reader.read(id, MAX_COPY_BYTES);
    return bytes && this.remember({ id, bytes, entries: parseTree(bytes) });
  }

  private remember(folder: Folder): Folder {
    this.folders.set(folder.id, folder);
    return folder;
  }
}
