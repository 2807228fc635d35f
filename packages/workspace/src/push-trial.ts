import { GitError, type Mirror } from "./contract.ts";
import { AUTHOR_CONFIG } from "./git.ts";
import { GIT_LIMITS } from "./limits.ts";
import { EMPTY_TREE, type ObjectStore } from "./object-store.ts";
import type { Transport } from "./transport.ts";

const ACCEPTED =
  "The remote lets this credential start a push. Its hooks and branch rules are only applied to a real one.";

/** A dry run asks for the remote's receiving service, which is where forges refuse a read-only token or key. */
export async function tryPush(
  mirror: ObjectStore,
  transport: Transport,
  { commit, branch }: { commit: string | null; branch: string },
): ReturnType<Mirror["tryPush"]> {
  await using store = await mirror.borrow();
  const source = commit ?? (await store.gitLine(["commit-tree", EMPTY_TREE], { config: AUTHOR_CONFIG }));
  try {
    await transport.run({
      name: "push",
      flags: ["--porcelain", "--dry-run"],
      refs: [`${source}:refs/heads/${branch}`],
      store,
      options: { timeoutMs: GIT_LIMITS.listMs },
    });
    return { ok: true, message: ACCEPTED };
  } catch (error) {
    if (error instanceof GitError) return { ok: false, message: error.messageWithDetail };
    throw error;
  }
}
