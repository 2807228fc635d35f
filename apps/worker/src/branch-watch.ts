import { isAbsolute } from "node:path";
import { NotFoundError } from "@nightjar/store";
import { GitError, readBranchTips } from "@nightjar/workspace";
import pLimit from "p-limit";
import type { Services } from "./services.ts";

/** Since the task's last event. */
const WATCHED_FOR_MS = 14 * 86_400_000;
/** A little under the pause between a worker's rounds, so that a lone worker skips none. */
const REST_MS = 25_000;
/** A forge may lock an account whose token it has to refuse again and again. */
const REST_AFTER_FAILURE_MS = 10 * 60_000;
const REMOTES_AT_ONCE = 4;

type Watching = Pick<Services, "store" | "folders" | "route" | "logger">;
type Branches = Awaited<ReturnType<Services["store"]["tasks"]["openBranches"]>>;

function ignoreDeleted(error: unknown): void {
  if (!(error instanceof NotFoundError)) throw error;
}

async function watchRepo(services: Watching, repoId: string, branches: Branches): Promise<void> {
  const { store, folders, route, logger } = services;
  const remote = await store.repos.remote(repoId);
  // Every worker looks at a path, since only some may see it.
  const isPath = isAbsolute(remote.url);
  if (!isPath && !(await store.tasks.claimBranchWatch(repoId, REST_MS))) return;
  try {
    const tips = await readBranchTips({ folder: folders.path("mirrors", repoId), remote, route });
    for (const { taskId, branch, commit, movedTo } of branches) {
      const tip = tips.get(branch);
      if (tip && tip !== (movedTo ?? commit))
        await store.reviews.noteTip(taskId, commit, tip).catch(ignoreDeleted);
    }
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    logger[isPath ? "debug" : "warn"](
      { repoId, cause: error.message },
      "could not look at a repo's branches",
    );
    if (!isPath) await store.tasks.postponeBranchWatch(repoId, REST_AFTER_FAILURE_MS);
  }
}

/** Notes other people's pushes to delivered branches, which make a verdict stale. */
export async function watchBranches(services: Watching): Promise<void> {
  const branches = await services.store.tasks.openBranches(new Date(Date.now() - WATCHED_FOR_MS));
  await pLimit(REMOTES_AT_ONCE).map(
    Map.groupBy(branches, ({ repoId }) => repoId),
    ([repoId, ofRepo]) => watchRepo(services, repoId, ofRepo).catch(ignoreDeleted),
  );
}
