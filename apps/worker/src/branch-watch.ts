import { NotFoundError } from "@nightjar/store";
import pLimit from "p-limit";
import { tipsIfDue, type Watching } from "./branch-tips.ts";

/** Since the task's last event. */
const WATCHED_FOR_MS = 14 * 86_400_000;
/** A little under the pause between a worker's rounds, so that a lone worker skips none. */
const REST_MS = 25_000;
const REMOTES_AT_ONCE = 4;

type Branches = Awaited<ReturnType<Watching["store"]["tasks"]["openBranches"]>>;

function ignoreDeleted(error: unknown): void {
  if (!(error instanceof NotFoundError)) throw error;
}

async function watchRepo(services: Watching, repoId: string, branches: Branches): Promise<void> {
  const tips = await tipsIfDue(services, repoId, { claim: repoId, restMs: REST_MS });
  for (const { taskId, branch, commit, movedTo } of branches) {
    const tip = tips?.get(branch);
    if (tip && tip !== (movedTo ?? commit))
      await services.store.reviews.noteTip(taskId, commit, tip).catch(ignoreDeleted);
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
