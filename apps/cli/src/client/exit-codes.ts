import { branchVerdict, type Task, type Verdict } from "@nightjar/protocol";

export const EXIT = {
  ok: 0,
  error: 1,
  usage: 2,
  review: 3,
  failing: 4,
  unchecked: 5,
  failed: 6,
  cancelled: 7,
  needsPerson: 8,
  interrupted: 130,
} as const;

const BY_VERDICT: Record<Verdict, number> = {
  verified: EXIT.ok,
  noNewFailures: EXIT.ok,
  noChange: EXIT.ok,
  review: EXIT.review,
  failing: EXIT.failing,
  unchecked: EXIT.unchecked,
};

/** The command line is at fault. */
export class UsageError extends Error {}

/** A person pressed Ctrl-C, or the process was asked to end. The message says what became of the work. */
export class Interrupted extends Error {}

export function exitCodeOf(task: Task): number {
  if (task.status === "failed" || task.status === "cancelled") return EXIT[task.status];
  if (task.status !== "finished") return EXIT.needsPerson;
  const code = BY_VERDICT[branchVerdict(task) ?? "unchecked"] ?? EXIT.unchecked;
  // A script that sees 0 goes on to use the branch.
  return code === EXIT.ok && task.held ? EXIT.review : code;
}
