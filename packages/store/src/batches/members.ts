import type { Reason, Task } from "@nightjar/protocol";
import type { Transaction } from "../database.ts";

type FromTask =
  | "id"
  | "repoId"
  | "title"
  | "branch"
  | "status"
  | "reason"
  | "resumeAt"
  | "turn"
  | "baseBranch"
  | "commit"
  | "held"
  | "provedVerdict"
  | "pullRequest";

/** A task with its entry in the batch. */
export interface Member extends Pick<Task, FromTask> {
  afterTaskId: string | null;
  hold: Reason | null;
  started: boolean;
  /** It pushed a branch, which has since been deleted. */
  isGone: boolean;
  spentUsd: number;
}

/** In the batch's order, without those that were deleted or have left with their repo. A terminal on a task that
 * has ended does not bring the batch back to life. */
export function readMembers(db: Transaction, batchId: string): Promise<Member[]> {
  return db.$queryRaw`
    SELECT task.id, task."repoId", task.title, task.branch, progress.*,
      coalesce(task.progress#>>'{endedAs,status}', task.status::text) AS status,
      entry."afterTaskId", entry.hold, entry.started,
      coalesce(entry."goneAtCommit" = progress.commit, false) AS "isGone",
      (task.progress->'usage'->>'knownUsd')::float8 AS "spentUsd"
    FROM batch_entries entry JOIN tasks task ON (task.id, task."batchId") = (entry."taskId", entry."batchId"),
      jsonb_to_record(task.progress) AS progress(reason jsonb, "resumeAt" text, turn int, "baseBranch" text,
        commit text, held text, "provedVerdict" text, "pullRequest" jsonb)
    WHERE entry."batchId" = ${batchId} ORDER BY entry.position`;
}
