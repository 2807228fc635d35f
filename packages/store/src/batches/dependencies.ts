import type { Member } from "./members.ts";

export interface Wait {
  message: string;
  /** Nothing will come of waiting until someone acts. */
  needsPerson: boolean;
}

function flawOf({ status, held, commit, provedVerdict, pullRequest }: Member): string | null {
  if (pullRequest?.state === "merged") return null;
  if (status === "failed") return "failed";
  if (status === "cancelled") return "was cancelled";
  if (status !== "finished") return null;
  if (held) return "was not allowed to push";
  if (pullRequest?.state === "closed") return "had its pull request closed";
  return commit !== null && provedVerdict === "failing" ? "fails its checks" : null;
}

/** Null when nothing that the task depends on is in its way. */
export function waitOf({ afterTaskId, started }: Member, members: Member[]): Wait | null {
  if (afterTaskId === null || started) return null;
  const parent = members.find(({ id }) => id === afterTaskId);
  if (!parent) {
    const message = "The task that it comes after is gone. Start it without that one, or cancel it.";
    return { message, needsPerson: true };
  }
  const flaw = flawOf(parent);
  if (flaw) {
    const message = `It comes after “${parent.title}”, which ${flaw}. It starts once that is mended.`;
    return { message, needsPerson: true };
  }
  if (parent.status === "finished" || parent.pullRequest?.state === "merged") return null;
  return {
    message: `It starts when “${parent.title}” has finished.`,
    needsPerson: waitOf(parent, members)?.needsPerson ?? false,
  };
}

/** The branch that holds a task's work: its own, or its base if it changed nothing or has been merged. */
export function branchWithWorkOf(member: Member, members: Member[]): string | null {
  const { commit, pullRequest, isGone, branch, baseBranch, afterTaskId } = member;
  if (commit !== null && pullRequest?.state !== "merged" && !isGone) return branch;
  const below = members.find(({ id }) => id === afterTaskId);
  return below && below.branch === baseBranch ? branchWithWorkOf(below, members) : baseBranch;
}

/** Undefined when the task keeps the base that it was given. */
export function baseFor(member: Member, members: Member[]): string | null | undefined {
  const parent = members.find(({ id }) => id === member.afterTaskId);
  return !member.started && parent?.repoId === member.repoId ? branchWithWorkOf(parent, members) : undefined;
}
