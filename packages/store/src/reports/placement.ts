import {
  isReady,
  type NextAction,
  type Proof,
  type ReportEntry,
  type ReportSection,
  type Task,
  type TriedBranch,
  UNSTARTED_CODES,
} from "@nightjar/protocol";

export type Placement = Pick<ReportEntry, "section" | "reason" | "action">;

export interface Standing {
  task: Task;
  proof: Pick<Proof, "verdict" | "headline">;
  /** Another attempt at its prompt was chosen. */
  isPassedOver: boolean;
  /** Its commit came after its pull request was merged or closed. */
  wasPushedLate: boolean;
  /** What its oldest pending approval asks. */
  asks: string | undefined;
}

const ACTION_FOR_STOP = new Map<string, NextAction>([
  ["batchBudget", "resumeBatch"],
  ["batchDeadline", "resumeBatch"],
  ["budget", "raiseBudget"],
]);
/** A plain retry would stop in the same place. */
const NEEDS_A_CHANGE = [
  "maxSteps",
  "maxMinutes",
  "maxUsd",
  "rewound",
  "repeating",
  "refused",
  "baseGone",
  "contextTooSmall",
];

function placed(section: ReportSection, reason: string, action: NextAction = "open"): Placement {
  return { section, reason, action };
}

function remedyFor({ reason }: Task): NextAction {
  return NEEDS_A_CHANGE.includes(reason?.code ?? "") || reason?.cause === "noSuchBranch" ? "open" : "retry";
}

function placeWaiting({ task, asks }: Standing): Placement {
  const { code = "", message = "It is waiting." } = task.reason ?? {};
  if (code === "approval") return placed("blocked", asks ?? message, "decide");
  if (UNSTARTED_CODES.includes(code)) return placed("notStarted", message);
  const action = ACTION_FOR_STOP.get(code);
  if (action) return placed(task.steps === 0 ? "notStarted" : "blocked", message, action);
  return task.resumeAt ? placed("running", message) : placed("blocked", message, remedyFor(task));
}

function placeFinished({ task, proof, isPassedOver }: Standing): Placement {
  const { held, commit, movedTo, pullRequest } = task;
  if (held === "attempt" && isPassedOver) return placed("settled", "Another attempt was chosen.");
  if (held === "attempt")
    return placed("blocked", "It is one of several attempts. None is pushed until you choose.", "choose");
  if (held === "denied") return placed("blocked", "Its push was not approved. The work is kept.");
  if (commit === null) return placed("answered", "It answered, and changed nothing.");
  if (movedTo) return placed("review", "Someone pushed to its branch after the checks ran.", "review");
  const reason = proof.headline || "No proof is stored for its commit.";
  if (isReady(proof.verdict) && proof.headline)
    return placed("ready", reason, pullRequest ? "openPullRequest" : "review");
  return placed(proof.verdict === "failing" ? "failed" : "review", reason, "review");
}

/** Every task has exactly one place. */
export function place(standing: Standing): Placement {
  const { task } = standing;
  const { status, reason, pullRequest, held } = task;
  switch (status) {
    case "running":
      return placed("running", "The agent is at work.");
    case "queued":
      return placed(task.steps === 0 ? "notStarted" : "running", reason?.message ?? "It waits for a worker.");
    case "waiting":
      return placeWaiting(standing);
    case "failed":
      return placed("failed", reason?.message ?? "It failed.", remedyFor(task));
    case "cancelled":
      return placed("settled", reason?.message ?? "It was cancelled.");
    case "finished":
      if (!pullRequest || pullRequest.state === "open" || held) return placeFinished(standing);
      if (!standing.wasPushedLate)
        return placed("settled", `Its pull request was ${pullRequest.state}.`, "openPullRequest");
      return placed(
        standing.proof.verdict === "failing" ? "failed" : "review",
        `It pushed more work after its pull request was ${pullRequest.state}. That work is in no pull request.`,
        "review",
      );
  }
}

/** What the trial merge changes about a branch's place. A conflict with another branch changes nothing yet. */
export function placeAfterTrial({ outcome }: TriedBranch, baseBranch: string): Placement | null {
  switch (outcome) {
    case "inBase":
      return placed("settled", `Its change is already in ${baseBranch}.`);
    case "gone":
      return placed("settled", "Its branch has been deleted. The task still has the diff.");
    case "conflictsWithBase":
      return placed("review", `It conflicts with what ${baseBranch} now holds.`, "review");
    case "unrelated":
      return placed("review", `It no longer shares any history with ${baseBranch}.`, "review");
    default:
      return null;
  }
}
