import { createHash } from "node:crypto";
import { createWriteStream, existsSync, statSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { GitError } from "./contract.ts";
import { type LfsObject, objectPath } from "./lfs-format.ts";
import type { ObjectStore } from "./object-store.ts";
import { withTemporaryFolder } from "./temporary.ts";

/** The LFS content in a store's folder. A file appears there whole and checked, or not at all. */
export class LfsFolder {
  private readonly store: ObjectStore;

  constructor(store: ObjectStore) {
    this.store = store;
  }

  pathOf(oid: string): string {
    return join(this.store.folder, objectPath(oid));
  }

  has({ oid, size }: LfsObject): boolean {
    return existsSync(this.pathOf(oid)) && statSync(this.pathOf(oid)).size === size;
  }

  add({ oid, size }: LfsObject, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<void> {
    async function* checked(): AsyncGenerator<Uint8Array> {
      const sum = createHash("sha256");
      let bytes = 0;
      for await (const chunk of chunks) {
        bytes += chunk.length;
        if (bytes > size) break;
        sum.update(chunk);
        yield chunk;
      }
      if (bytes !== size || sum.digest("hex") !== oid)
        throw new GitError("unreachable", "The remote's content does not match its pointer.");
    }
    return withTemporaryFolder(this.store.scratchFolder, async (folder) => {
      await pipeline(checked, createWriteStream(join(folder, oid), { flush: true }));
      await mkdir(dirname(this.pathOf(oid)), { recursive: true });
      await rename(join(folder, oid), this.pathOf(oid));
    });
  }
}
