import { z } from "zod";
import type { Hint } from "../driver.ts";
import { parse } from "../errors.ts";
import { closedHints, commentHints, HubIssue, openedHints, reopenedHints } from "../hub-shapes.ts";
import { type HintReaders, pushHints, Time } from "../shapes.ts";
import { shortlyBefore } from "../time.ts";
import { isFailure } from "./ci.ts";

const Named = z.object({ name: z.string() });
const LabelPayload = z.object({ issue: HubIssue, label: Named.optional() });
const ReviewPayload = z.object({
  pull_request: z.object({ number: z.number() }),
  review: z.object({ submitted_at: Time }),
});
const Run = z.object({
  head_branch: z.string().nullable(),
  head_sha: z.string(),
  conclusion: z.string().nullable(),
});
const StatusPayload = z.object({ sha: z.string(), state: z.string(), branches: z.array(Named) });

function runHints({ head_branch, head_sha, conclusion }: z.infer<typeof Run>): Hint[] {
  return isFailure(conclusion)
    ? [{ type: "ci", branches: head_branch ? [head_branch] : null, commit: head_sha }]
    : [];
}

/** A comment on a line always comes with a review's event too, so its own event is left out. */
export const GITHUB_HINTS: HintReaders = {
  "issues.opened": openedHints,
  "issues.labeled": (payload) => {
    const { issue, label } = parse(LabelPayload, payload);
    return [
      {
        type: "labels",
        issue: issue.number,
        since: shortlyBefore(issue.updatedAt),
        added: label && [label.name],
      },
    ];
  },
  "issue_comment.created": commentHints,
  "pull_request_review.submitted": (payload) => {
    const { pull_request, review } = parse(ReviewPayload, payload);
    return [{ type: "reviews", pullRequest: pull_request.number, since: shortlyBefore(review.submitted_at) }];
  },
  "pull_request.closed": closedHints,
  "pull_request.reopened": reopenedHints,
  push: pushHints,
  "check_suite.completed": (payload) => runHints(parse(z.object({ check_suite: Run }), payload).check_suite),
  "workflow_run.completed": (payload) =>
    runHints(parse(z.object({ workflow_run: Run }), payload).workflow_run),
  status: (payload) => {
    const { sha, state, branches } = parse(StatusPayload, payload);
    return isFailure(state) ? [{ type: "ci", branches: branches.map(({ name }) => name), commit: sha }] : [];
  },
};
