import { tmpdir } from "node:os";
import { GitError, type Remote } from "./contract.ts";
import { GIT_LIMITS, inMib, PEEK_LIMITS } from "./limits.ts";
import { ObjectStore } from "./object-store.ts";
import { listBranches } from "./remote-branches.ts";
import { kindOf } from "./remote-url.ts";
import { withTemporaryFolder } from "./temporary.ts";
import { Transport } from "./transport.ts";
import { idsByPath } from "./trees.ts";

export interface PeekedFiles {
  /** Every file and submodule, by path, with its object id. */
  ids: ReadonlyMap<string, string>;
  /** Follows links within the repo. Null when there is no such file, or it is too large. */
  read(path: string): Promise<Buffer | null>;
}

const TIP = "refs/tip";
const ULIMIT_BLOCK_BYTES = 512;

/** Lends the files at the default branch's tip, for a process that keeps no mirror. */
export function peek<Result>(
  remote: Remote,
  use: (files: PeekedFiles) => Promise<Result>,
  limits = PEEK_LIMITS,
): Promise<Result> {
  return withTemporaryFolder(tmpdir(), async (folder) => {
    const store = await ObjectStore.open(folder, []);
    const transport = new Transport(remote, store);
    const { defaultBranch } = await listBranches(transport, store);
    if (defaultBranch === null) return use({ ids: new Map(), read: async () => null });
    const filter = kindOf(remote.url) === "path" ? [] : [`--filter=blob:limit=${limits.fileBytes + 1}`];
    const blocks = Math.ceil(limits.packBytes / ULIMIT_BLOCK_BYTES);
    try {
      await transport.run({
        name: "fetch",
        flags: ["--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", ...filter],
        refs: [`refs/heads/${defaultBranch}:${TIP}`],
        store,
        options: {
          config: { "fetch.unpackLimit": "1" },
          timeoutMs: GIT_LIMITS.listMs,
          // Git has no limit of its own on what a fetch writes.
          wrapper: ["sh", "-c", `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`, "sh"],
        },
      });
    } catch (error) {
      if (!(error instanceof GitError && error.detail?.includes("File too large"))) throw error;
      throw new GitError(
        "unreachable",
        `The repo's files are more than ${inMib(limits.packBytes)} to download.`,
      );
    }
    // Opening resets the configuration, by which git would fetch the files that the filter left out.
    await ObjectStore.open(folder, []);
    const ids = await idsByPath(store, TIP);
    return use({
      ids,
      read: async (path) => (ids.has(path) ? readSmall(store, path, limits.fileBytes) : null),
    });
  });
}

async function readSmall(store: ObjectStore, path: string, maxBytes: number): Promise<Buffer | null> {
  if (/\p{Cc}/u.test(path)) return null;
  const found = await store.tryGit(["cat-file", "--batch-check", "--follow-symlinks"], {
    input: `${TIP}:${path}\n`,
  });
  const [, id, bytes] = /^([\da-f]+) blob (\d+)\n$/.exec(found.stdout.toString()) ?? [];
  return id && Number(bytes) <= maxBytes ? store.git(["cat-file", "blob", id]) : null;
}
