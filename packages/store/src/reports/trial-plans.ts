import { type ReportEntry, TRIAL_LIMITS, type TrialPlan } from "@nightjar/protocol";

export interface PlannedTrial {
  repoId: string;
  repoName: string;
  plan: TrialPlan;
  untried: number;
}

function isWorthMerging({ section }: ReportEntry): boolean {
  return section === "ready" || section === "review";
}

/**
 * One for each repo and base branch. `entries` are oldest first. A branch that is stacked on unfinished or failing
 * work is tried against that work's branch, and one that is stacked on merged work against where that went.
 */
export function planTrials(entries: ReportEntry[]): PlannedTrial[] {
  const byId = new Map(entries.map((entry) => [entry.task.id, entry]));
  const footingOf = (entry: ReportEntry): { baseBranch: string; parentId: string | null; depth: number } => {
    const parent = byId.get(entry.parentId ?? "");
    if (parent?.task.pullRequest?.state === "merged") return footingOf(parent);
    if (!parent || !isWorthMerging(parent))
      return { baseBranch: entry.task.baseBranch ?? "", parentId: null, depth: 0 };
    const { baseBranch, depth } = footingOf(parent);
    return { baseBranch, parentId: parent.task.id, depth: depth + 1 };
  };
  const wanted = entries.filter(isWorthMerging).map((entry) => ({ ...entry, ...footingOf(entry) }));
  const groups = Map.groupBy(wanted, ({ task, baseBranch }) => `${task.repoId} ${baseBranch}`);
  return [...groups.values()].map((group) => {
    const { task, baseBranch } = group[0] as (typeof wanted)[number];
    const branches = group
      .sort((a, b) => a.depth - b.depth || Number(b.section === "ready") - Number(a.section === "ready"))
      .slice(0, TRIAL_LIMITS.branches)
      .map(({ task: { id, branch, commit, movedTo }, parentId, section }) => ({
        ...{ taskId: id, branch, commit: movedTo ?? commit ?? "" },
        ...{ parentId, isReady: section === "ready" },
      }));
    const { repoId, repoName } = task;
    return { repoId, repoName, plan: { baseBranch, branches }, untried: group.length - branches.length };
  });
}
