import { tmpdir } from "node:os";
import type { RepoAccess } from "@nightjar/protocol";
import { GitError, type Remote } from "./contract.ts";
import { GIT_LIMITS } from "./limits.ts";
import { EMPTY_TREE, ObjectStore } from "./object-store.ts";
import { withTemporaryFolder } from "./temporary.ts";
import { Transport } from "./transport.ts";

export interface RemoteBranches {
  /** Null when the remote has no branch of its own yet. */
  defaultBranch: string | null;
  tips: Map<string, string>;
}

export const TASK_BRANCH_PREFIX = "nightjar/";

export async function listBranches(
  transport: Transport,
  store: ObjectStore,
  signal?: AbortSignal,
): Promise<RemoteBranches> {
  const listing = await transport.run({
    name: "ls-remote",
    flags: ["--symref"],
    refs: ["HEAD", "refs/heads/*"],
    store,
    options: { timeoutMs: GIT_LIMITS.listMs, signal },
  });
  const rows = listing.matchAll(/^([\da-f]+)\trefs\/heads\/(.+)$/gm);
  const tips = new Map(rows.map(([, id = "", name = ""]) => [name, id]));
  if (tips.values().some((id) => id.length !== EMPTY_TREE.length)) {
    throw new GitError("noSuchRepo", "The repo names its objects by SHA-256, which Nightjar cannot use yet.");
  }
  // A local repo's HEAD is whatever is checked out. Settings must never come from an agent's branch.
  const head = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? "";
  const defaultBranch = [head, "main", "master", ...tips.keys()].find(
    (name) => tips.has(name) && !name.startsWith(TASK_BRANCH_PREFIX),
  );
  return { defaultBranch: defaultBranch ?? null, tips };
}

/** Takes in objects and writes no ref, so it needs no lock. A pack arrives whole or not at all. */
export async function fetchObjects(
  transport: Transport,
  store: ObjectStore,
  sources: string[],
  signal?: AbortSignal,
): Promise<void> {
  await transport.run({
    name: "fetch",
    flags: ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin"],
    refs: [],
    store,
    options: {
      input: `${sources.join("\n")}\n`,
      config: { "fetch.unpackLimit": "1" },
      timeoutMs: GIT_LIMITS.transferMs,
      signal,
    },
  });
  await store.compact();
}

/** Fetches the branch, unless all of the `tip` that it was listed with is here. `known` are whole here. */
export async function fetchTip(
  transport: Transport,
  store: ObjectStore,
  { branch, tip, known }: { branch: string; tip: string; known: string[] },
  signal: AbortSignal,
): Promise<void> {
  if (await store.isComplete([tip], known)) return;
  await fetchObjects(transport, store, [`refs/heads/${branch}`], signal);
  if (await store.isComplete([tip], known)) return;
  throw new GitError("busy", `The branch ${branch} was rewritten while it was read.`);
}

/** Tries reading only. `tryPush` finds out whether the credential may also write. */
export function checkAccess(remote: Remote): Promise<RepoAccess> {
  return withTemporaryFolder(tmpdir(), async (folder): Promise<RepoAccess> => {
    const store = await ObjectStore.open(folder, []);
    try {
      const { defaultBranch, tips } = await listBranches(new Transport(remote, store), store);
      return { ok: true, defaultBranch, branches: [...tips.keys()] };
    } catch (error) {
      if (error instanceof GitError) return { ok: false, message: error.messageWithDetail };
      throw error;
    }
  });
}
