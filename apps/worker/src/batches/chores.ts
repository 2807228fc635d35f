import { describeModel } from "@nightjar/models";
import type { CountedBranch } from "@nightjar/store";
import { tipsIfDue } from "../branch-tips.ts";
import type { Every } from "../repeat.ts";
import type { Services } from "../services.ts";

const STIRRING_EVERY_MS = 500;
const SCHEDULES_EVERY_MS = 1000;
const REHEARSALS_EVERY_MS = 2000;
const ALL_EVERY_MS = 15_000;
const BRANCHES_EVERY_MS = 30_000;
const FORGET_EVERY_MS = 3_600_000;

/** Without a forge, deleting a branch is how people say that they are done with it. */
async function noteDeletedBranches(
  services: Services,
  repoId: string,
  branches: CountedBranch[],
): Promise<void> {
  const tips = await tipsIfDue(services, repoId, {
    claim: `${repoId}:deleted`,
    restMs: BRANCHES_EVERY_MS / 2,
  });
  for (const each of branches)
    if (tips && !tips.has(each.branch)) await services.store.batchRunner.noteGone(each);
}

export function batchChores(services: Services, every: Every, stopping: AbortSignal): Promise<void>[] {
  const { batchRunner, schedules } = services.store;

  /** One that fails does not hold up the rest. */
  async function forEach(
    ids: Iterable<string>,
    what: string,
    work: (id: string) => Promise<void>,
  ): Promise<void> {
    for (const id of ids) {
      if (!stopping.aborted)
        await work(id).catch((err) => services.logger.warn({ err, id }, `could not ${what}`));
    }
  }
  const advance = (which: "all" | "stirring") => async () =>
    forEach(await batchRunner.open(which), "carry a batch on", (id) => batchRunner.advance(id));

  return [
    every(STIRRING_EVERY_MS, "carry batches on", advance("stirring")),
    every(ALL_EVERY_MS, "look at resting batches", advance("all")),
    every(REHEARSALS_EVERY_MS, "announce rehearsals", () => batchRunner.announceRehearsals()),
    every(FORGET_EVERY_MS, "forget empty batches", () => batchRunner.forgetEmpty()),
    every(SCHEDULES_EVERY_MS, "fire schedules", async () =>
      forEach(await schedules.due(), "fire a schedule", (id) => schedules.fireIfDue(id, describeModel)),
    ),
    every(BRANCHES_EVERY_MS, "look for deleted branches", async () => {
      const byRepo = Map.groupBy(await batchRunner.countedBranches(), ({ repoId }) => repoId);
      await forEach(byRepo.keys(), "list a repo's branches", (id) =>
        noteDeletedBranches(services, id, byRepo.get(id) ?? []),
      );
    }),
  ];
}
