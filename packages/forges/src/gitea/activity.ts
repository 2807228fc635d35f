import { z } from "zod";
import type { Happening, ReviewComment } from "../contract.ts";
import type { ActivityDriver } from "../driver.ts";
import { parse } from "../errors.ts";
import { commented, type Review, reviewSubmitted } from "../happenings.ts";
import { HubComment, Login } from "../hub-shapes.ts";
import { Text, Time } from "../shapes.ts";
import { isSince } from "../time.ts";
import { type GiteaClient, list, one } from "./client.ts";

/** The list also holds reviews that are only requested, or not yet submitted. */
const STATES: Record<string, Review["state"]> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changesRequested",
  COMMENT: "commented",
};

const GiteaReview = z.object({
  id: z.number(),
  state: z.string(),
  body: Text,
  user: Login,
  html_url: Text,
  comments_count: z.number(),
  // `submitted_at` is when its first comment was drafted.
  updated_at: Time,
});

const LineComment = z
  .object({
    id: z.number(),
    body: Text,
    path: z.string(),
    position: z.number(),
    original_position: z.number(),
  })
  .transform(({ id, body, path, position, original_position }): { id: number; comment: ReviewComment } => ({
    id,
    comment: {
      path,
      line: position || original_position || null,
      side: original_position ? "old" : "new",
      text: body,
    },
  }));

const Status = z.object({ status: z.string(), context: z.string(), description: Text, target_url: Text });
const Combined = z.object({ statuses: z.array(z.unknown()).nullish() });

export function giteaActivity({ api, repos, owner, repo }: GiteaClient): ActivityDriver {
  const lineComments = async (number: number, review: number): Promise<ReviewComment[]> => {
    const found = await one(
      z.array(LineComment),
      repos.repoGetPullReviewComments(owner, repo, number, review),
    );
    return found.toSorted((first, second) => first.id - second.id).map(({ comment }) => comment);
  };

  return {
    async commentsSince(since) {
      const comments = await list(HubComment, (paging) =>
        repos.issueGetRepoComments(owner, repo, { since: since.toISOString(), ...paging }),
      );
      return comments
        .filter(({ at }) => isSince(at, since))
        .flatMap((comment) => commented(comment.thread, comment));
    },
    async reviewsSince(number, since) {
      const happenings: Happening[] = [];
      for (const review of await list(GiteaReview, (paging) =>
        repos.repoListPullReviews(owner, repo, number, paging),
      )) {
        const { id, body, user: actor, html_url: url } = review;
        const state = STATES[review.state];
        if (!state || !isSince(review.updated_at, since)) continue;
        const comments = review.comments_count > 0 ? await lineComments(number, id) : [];
        happenings.push(reviewSubmitted(number, { id, state, body, comments, actor, url }));
      }
      return happenings;
    },
    async ci({ headCommit }) {
      const statuses = await list(Status, async (paging) => {
        const { data, headers } = await repos.repoGetCombinedStatusByRef(owner, repo, headCommit, paging);
        return { data: parse(Combined, data).statuses ?? [], headers };
      });
      const failed = statuses
        .filter(({ status }) => status === "failure" || status === "error")
        .map(({ context, description, target_url }) => ({
          name: context,
          // Gitea's own Actions give a path.
          url: target_url ? (URL.parse(target_url, api.baseUrl)?.href ?? null) : null,
          excerpt: description,
        }));
      return { failed, isRunning: statuses.some(({ status }) => status === "pending") };
    },
  };
}
