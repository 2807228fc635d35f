import { isAbsolute } from "node:path";
import { GitError, readBranchTips } from "@nightjar/workspace";
import type { Services } from "./services.ts";

/** A forge may lock an account whose token it has to refuse again and again. */
const REST_AFTER_FAILURE_MS = 10 * 60_000;

export type Watching = Pick<Services, "store" | "folders" | "route" | "logger">;

/** The remote's branches. Null when it cannot be read, or some worker has made the `claim` within `restMs`. */
export async function tipsIfDue(
  { store, folders, route, logger }: Watching,
  repoId: string,
  { claim, restMs }: { claim: string; restMs: number },
): Promise<Map<string, string> | null> {
  const remote = await store.repos.remote(repoId);
  // Every worker looks at a path, since only some may see it.
  const isPath = isAbsolute(remote.url);
  if (!isPath && !(await store.tasks.claimBranchWatch(claim, restMs))) return null;
  try {
    return await readBranchTips({ folder: folders.path("mirrors", repoId), remote, route });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    logger[isPath ? "debug" : "warn"](
      { repoId, cause: error.message },
      "could not look at a repo's branches",
    );
    if (!isPath) await store.tasks.postponeBranchWatch(claim, REST_AFTER_FAILURE_MS);
    return null;
  }
}
