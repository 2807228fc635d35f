import { z } from "zod";
import type { Hint } from "../driver.ts";
import { parse } from "../errors.ts";
import { closedHints, commentHints, labelHints, openedHints, reopenedHints } from "../hub-shapes.ts";
import { type HintReaders, pushHints, Time } from "../shapes.ts";
import { shortlyBefore } from "../time.ts";

const ReviewPayload = z.object({ pull_request: z.object({ number: z.number(), updated_at: Time }) });
const StatusPayload = z.object({ sha: z.string(), state: z.string() });

/** The payload names no review. */
function reviewHints(payload: unknown): Hint[] {
  const { number, updated_at } = parse(ReviewPayload, payload).pull_request;
  return [{ type: "reviews", pullRequest: number, since: shortlyBefore(updated_at) }];
}

function statusHints(payload: unknown): Hint[] {
  const { sha, state } = parse(StatusPayload, payload);
  return state === "failure" || state === "error" ? [{ type: "ci", branches: null, commit: sha }] : [];
}

export const GITEA_HINTS: HintReaders = {
  // Labels that an issue is opened with get no event of their own.
  "issues.opened": (payload) => [...openedHints(payload), ...labelHints(payload)],
  "issue_label.label_updated": labelHints,
  "issue_comment.created": commentHints,
  "pull_request_comment.created": commentHints,
  "pull_request_review_approved.reviewed": reviewHints,
  "pull_request_review_rejected.reviewed": reviewHints,
  "pull_request_review_comment.reviewed": reviewHints,
  "pull_request.closed": closedHints,
  "pull_request.reopened": reopenedHints,
  push: pushHints,
  status: statusHints,
};
