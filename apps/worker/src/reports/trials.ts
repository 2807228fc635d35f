import { TRIAL_LIMITS } from "@nightjar/protocol";
import { type HeldTrial, NotFoundError, type TrialOutcome } from "@nightjar/store";
import { GitError, trialMerge } from "@nightjar/workspace";
import type { Services } from "../services.ts";
import { unlessAborted } from "../unless-aborted.ts";

type Trying = Pick<Services, "store" | "folders" | "route" | "logger">;

async function tryOne(
  services: Trying,
  held: HeldTrial,
  stopping: AbortSignal,
): Promise<TrialOutcome | null> {
  const { store, folders, route, logger } = services;
  const { repoId } = held;
  const signal = AbortSignal.any([stopping, AbortSignal.timeout(TRIAL_LIMITS.minutes * 60_000)]);
  try {
    const mirror = {
      folder: folders.path("mirrors", repoId),
      remote: await store.repos.remote(repoId),
      route,
    };
    return { result: await unlessAborted(trialMerge(mirror, { ...held, signal }), signal) };
  } catch (err) {
    if (stopping.aborted) return null;
    if (signal.aborted)
      return { problem: `It took longer than the limit of ${TRIAL_LIMITS.minutes} minutes.` };
    if (err instanceof GitError) return { problem: err.messageWithDetail };
    if (!(err instanceof NotFoundError))
      logger.warn({ err, repoId }, "could not trial-merge a repo's branches");
    return { problem: "The worker's log has the cause." };
  }
}

/** One at a time, so that trials never crowd out tasks. */
export async function tryDueMerges(services: Trying, stopping: AbortSignal): Promise<void> {
  const { trialMerges } = services.store;
  while (!stopping.aborted) {
    const held = await trialMerges.take();
    if (!held) return;
    const outcome = await tryOne(services, held, stopping);
    await (outcome ? trialMerges.finish(held, outcome) : trialMerges.handBack(held));
  }
}
