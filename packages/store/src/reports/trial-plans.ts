import { type ReportEntry, TRIAL_LIMITS, type TrialPlan } from "@nightjar/protocol";

export interface PlannedTrial {
  repoId: string;
  repoName: string;
  plan: TrialPlan;
  untried: number;
}

type Footing = Pick<TrialPlan, "baseBranch"> & Pick<TrialPlan["branches"][number], "parentId" | "isReady">;

function isWorthMerging({ section }: ReportEntry): boolean {
  return section === "ready" || section === "review";
}

/**
 * One for each repo and base branch. `entries` have parents first. A branch that is stacked on unfinished or failing
 * work is tried against that work's branch, and one that is stacked on merged work against where that went.
 */
export function planTrials(entries: ReportEntry[]): PlannedTrial[] {
  const byId = new Map(entries.map((entry) => [entry.task.id, entry]));
  const footingOf = (entry: ReportEntry): Footing => {
    const parent = byId.get(entry.parentId ?? "");
    const isReady = entry.section === "ready";
    if (!parent || !(isWorthMerging(parent) || parent.task.pullRequest?.state === "merged"))
      return { baseBranch: entry.baseBranch ?? "", parentId: null, isReady };
    const below = footingOf(parent);
    if (!isWorthMerging(parent)) return { ...below, isReady: isReady && below.parentId === null };
    return { ...below, parentId: parent.task.id, isReady: isReady && below.isReady };
  };
  const wanted = entries.filter(isWorthMerging).map((entry) => ({ ...entry, ...footingOf(entry) }));
  const groups = Map.groupBy(wanted, ({ task, baseBranch }) => `${task.repoId} ${baseBranch}`);
  return [...groups.values()].map((group) => {
    const { task, baseBranch } = group[0] as (typeof wanted)[number];
    // A parent comes before its child, and is ready if that is, so it stays in front.
    const branches = group
      .sort((a, b) => Number(b.isReady) - Number(a.isReady))
      .slice(0, TRIAL_LIMITS.branches)
      .map(({ task: { id, branch, commit, movedTo }, parentId, isReady }) => ({
        ...{ taskId: id, branch, commit: movedTo ?? commit ?? "" },
        ...{ parentId, isReady },
      }));
    const { repoId, repoName } = task;
    return { repoId, repoName, plan: { baseBranch, branches }, untried: group.length - branches.length };
  });
}
