import { createHash } from "node:crypto";
import { createWriteStream, statSync, utimesSync } from "node:fs";
import { glob, mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { GitError } from "./contract.ts";
import { type LfsObject, objectPath } from "./lfs-format.ts";
import { GIT_LIMITS } from "./limits.ts";
import type { ObjectStore } from "./object-store.ts";
import { withTemporaryFolder } from "./temporary.ts";

/** Longer than a download and the sending that follows it, so that no file goes between the two. */
const LEAST_KEPT_MS = 2 * GIT_LIMITS.transferMs;

/** Removes the LFS content in a mirror's folder that has not been used for this long. */
export async function pruneLfsCache(mirrorFolder: string, unusedMs: number): Promise<void> {
  const oldest = Date.now() - Math.max(unusedMs, LEAST_KEPT_MS);
  for await (const name of glob("lfs/objects/*/*/*", { cwd: mirrorFolder })) {
    const file = join(mirrorFolder, name);
    // Another worker on the same data folder may have been first.
    const found = await stat(file).catch(() => null);
    if (found && found.mtimeMs < oldest) await rm(file, { force: true });
  }
}

/** The LFS content in a store's folder. A file appears there whole and checked, or not at all. */
export class LfsFolder {
  private readonly store: ObjectStore;

  constructor(store: ObjectStore) {
    this.store = store;
  }

  pathOf(oid: string): string {
    return join(this.store.folder, objectPath(oid));
  }

  /** Asking counts as a use, which keeps the file from being pruned. */
  has({ oid, size }: LfsObject): boolean {
    try {
      utimesSync(this.pathOf(oid), new Date(), new Date());
      return statSync(this.pathOf(oid)).size === size;
    } catch (error) {
      if (error instanceof Error && "code" in error && error.code === "ENOENT") return false;
      throw error;
    }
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
