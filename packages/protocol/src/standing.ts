import { UNSTARTED_CODES } from "./task-query.ts";
import type { TaskProgress, Verdict } from "./tasks.ts";

type Waiting = Pick<TaskProgress, "status" | "reason"> & { resumeAt?: string | null };

/** An approval has a time at which it goes on by itself too, but only by being refused. */
export function needsPerson({ status, reason, resumeAt }: Waiting): boolean {
  if (status !== "waiting" || UNSTARTED_CODES.includes(reason?.code ?? "")) return false;
  return !resumeAt || reason?.code === "approval";
}

/** It needs a person, for something that no answer to an approval gives. */
export function isStalled(task: Waiting): boolean {
  return needsPerson(task) && task.reason?.code !== "approval";
}

/** A turn that changed nothing leaves the branch as good or as bad as it was. */
export function branchVerdict({ verdict, provedVerdict, commit, held }: TaskProgress): Verdict | null {
  return verdict === "noChange" && (commit || held) ? provedVerdict : verdict;
}
