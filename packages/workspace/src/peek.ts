import { tmpdir } from "node:os";
import { commitFiles, NO_FILES } from "./commit-files.ts";
import { type CommitFiles, GitError, type Remote } from "./contract.ts";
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

export interface PeekedCommit {
  /** Null for a repo without commits. */
  commit: string | null;
  files: CommitFiles;
}

type Limits = typeof PEEK_LIMITS;

const TIP = "refs/tip";
const ULIMIT_BLOCK_BYTES = 512;

/** Fetches one commit without its history. False for a repo that has none. */
async function fetchTip(
  store: ObjectStore,
  remote: Remote,
  ref: string | null,
  limits: Limits,
): Promise<boolean> {
  const transport = new Transport(remote, store);
  const branch = ref === null ? (await listBranches(transport, store)).defaultBranch : null;
  if (ref === null && branch === null) return false;
  const filter = kindOf(remote.url) === "path" ? [] : [`--filter=blob:limit=${limits.fileBytes + 1}`];
  const blocks = Math.ceil(limits.packBytes / ULIMIT_BLOCK_BYTES);
  try {
    await transport.run({
      name: "fetch",
      flags: ["--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", ...filter],
      refs: [`${ref ?? `refs/heads/${branch}`}:${TIP}`],
      store,
      options: {
        config: { "fetch.unpackLimit": "1" },
        timeoutMs: GIT_LIMITS.listMs,
        // Git has no limit of its own on what a fetch writes.
        wrapper: ["sh", "-c", `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`, "sh"],
      },
    });
  } catch (error) {
    const detail = error instanceof GitError ? error.messageWithDetail : "";
    if (ref !== null && /couldn't find remote ref|not our ref|unadvertised/i.test(detail))
      throw new GitError("noSuchBranch", `The repo has no branch, tag or commit "${ref}".`);
    if (!detail.includes("File too large")) throw error;
    throw new GitError(
      "unreachable",
      `The repo's files are more than ${inMib(limits.packBytes)} to download.`,
    );
  }
  // Opening resets the configuration, by which git would fetch the files that the filter left out.
  await ObjectStore.open(store.folder, []);
  return true;
}

/** Lends the files at the default branch's tip, for a process that keeps no mirror. */
export function peek<Result>(
  remote: Remote,
  use: (files: PeekedFiles) => Promise<Result>,
  limits = PEEK_LIMITS,
): Promise<Result> {
  return withTemporaryFolder(tmpdir(), async (folder) => {
    const store = await ObjectStore.open(folder, []);
    if (!(await fetchTip(store, remote, null, limits)))
      return use({ ids: new Map(), read: async () => null });
    const ids = await idsByPath(store, TIP);
    return use({
      ids,
      read: async (path) => (ids.has(path) ? readSmall(store, path, limits.fileBytes) : null),
    });
  });
}

/** As `peek`, at a branch, a tag or a commit. `ref` must be a valid name, and null is the default branch. */
export function peekCommit<Result>(
  remote: Remote,
  { ref, fileBytes = PEEK_LIMITS.fileBytes }: { ref: string | null; fileBytes?: number },
  use: (peeked: PeekedCommit) => Promise<Result>,
): Promise<Result> {
  return withTemporaryFolder(tmpdir(), async (folder) => {
    const store = await ObjectStore.open(folder, []);
    if (!(await fetchTip(store, remote, ref, { ...PEEK_LIMITS, fileBytes })))
      return use({ commit: null, files: NO_FILES });
    const commit = await store.gitLine(["rev-parse", "--verify", `${TIP}^{commit}`]);
    return use({ commit, files: await commitFiles(store, commit) });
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
