import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { TRIAL_LIMITS } from "@nightjar/protocol";
import { type HeldTrial, NotFoundError, type TrialOutcome } from "@nightjar/store";
import { GitError, trialMerge } from "@nightjar/workspace";
import type { Services } from "../services.ts";
import { unlessAborted } from "../unless-aborted.ts";

type Trying = Pick<Services, "store" | "folders" | "route" | "logger">;

/** Null when the trial is left to another worker. */
async function tryOne(
  services: Trying,
  held: HeldTrial,
  stopping: AbortSignal,
): Promise<TrialOutcome | null> {
  const { store, folders, route, logger } = services;
  const { repoId } = held;
  const signal = AbortSignal.any([stopping, AbortSignal.timeout(TRIAL_LIMITS.minutes * 60_000)]);
  try {
    const remote = await store.repos.remote(repoId);
    if (isAbsolute(remote.url) && !existsSync(remote.url))
      return (await store.trialMerges.passOn(held)) ? null : { problem: "No worker found the repo's path." };
    const mirror = { folder: folders.path("mirrors", repoId), remote, route };
    return { result: await unlessAborted(trialMerge(mirror, { ...held, signal }), signal) };
  } catch (err) {
    if (stopping.aborted) {
      await store.trialMerges.handBack(held);
      return null;
    }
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
    if (outcome) await trialMerges.finish(held, outcome);
  }
}
