import { z } from "zod";
import type { ReviewComment } from "../contract.ts";
import type { ActivityDriver } from "../driver.ts";
import { parse } from "../errors.ts";
import { commented, type Review, reviewSubmitted } from "../happenings.ts";
import { HubComment } from "../hub-shapes.ts";
import { isSince } from "../time.ts";
import { readCi } from "./ci.ts";
import { type GitHubClient, list } from "./client.ts";

/** The list also holds reviews that are pending or dismissed. */
const STATES: Record<string, Review["state"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changesRequested",
  COMMENTED: "commented",
};

interface LineComment {
  path: string;
  body: string;
  line?: number | null;
  /** Stays when a later push has outdated the comment. */
  original_line?: number | null;
  side?: string;
  subject_type?: string;
}

function toReviewComment({
  path,
  body,
  line,
  original_line,
  side,
  subject_type,
}: LineComment): ReviewComment {
  const at = subject_type === "file" ? null : (line ?? original_line ?? null);
  return { path, line: at, side: side === "LEFT" ? "old" : "new", text: body };
}

export function githubActivity({ octokit, where }: GitHubClient): ActivityDriver {
  return {
    async commentsSince(since) {
      const { issues } = await octokit();
      const comments = await list((paging) =>
        issues.listCommentsForRepo({ ...where, since: since.toISOString(), ...paging }),
      );
      return parse(z.array(HubComment), comments)
        .filter(({ at }) => isSince(at, since))
        .flatMap((comment) => commented(comment.thread, comment));
    },
    async reviewsSince(pull_number, since) {
      const { pulls } = await octokit();
      const all = await list((paging) => pulls.listReviews({ ...where, pull_number, ...paging }));
      const reviews = all.filter(({ submitted_at }) => submitted_at && isSince(submitted_at, since));
      if (reviews.length === 0) return [];
      // The route for one review's comments leaves out their lines.
      const lineComments = await list((paging) =>
        pulls.listReviewComments({ ...where, pull_number, ...paging }),
      );
      return reviews.flatMap((review) => {
        const { id, body, user, html_url: url } = review;
        const state = STATES[review.state];
        const comments = lineComments
          .filter((comment) => comment.pull_request_review_id === id && comment.user?.login === user?.login)
          .map(toReviewComment);
        return state
          ? [
              reviewSubmitted(pull_number, {
                id: Number(id),
                state,
                body,
                comments,
                actor: user?.login ?? "",
                url,
              }),
            ]
          : [];
      });
    },
    ci: async ({ headCommit }) => readCi(await octokit(), where, headCommit),
  };
}
