import { z } from "zod";
import type { Happening, ReviewComment } from "../contract.ts";
import type { ActivityDriver } from "../driver.ts";
import { parse } from "../errors.ts";
import { commented, markEdited, type Review, reviewSubmitted } from "../happenings.ts";
import { HubComment, Login } from "../hub-shapes.ts";
import { Text, Time } from "../shapes.ts";
import { isAfter, isSince } from "../time.ts";
import { type GiteaClient, list, one } from "./client.ts";
import type { EditCheck } from "./edits.ts";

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

const LineComment = z.object({
  id: z.number(),
  body: Text,
  user: Login,
  html_url: Text,
  path: z.string(),
  position: z.number(),
  original_position: z.number(),
  created_at: Time,
  updated_at: Time,
});
type LineComment = z.infer<typeof LineComment>;

const Status = z.object({ status: z.string(), context: z.string(), description: Text, target_url: Text });
const Combined = z.object({ statuses: z.array(z.unknown()).nullish() });

function toReviewComment({ body, path, position, original_position }: LineComment): ReviewComment {
  return {
    path,
    line: position || original_position || null,
    side: original_position ? "old" : "new",
    text: body,
  };
}

export function giteaActivity({ api, repos, owner, repo }: GiteaClient, isEdited: EditCheck): ActivityDriver {
  const lineComments = async (number: number, review: number): Promise<LineComment[]> => {
    const found = await one(
      z.array(LineComment),
      repos.repoGetPullReviewComments(owner, repo, number, review),
    );
    return found.toSorted((first, second) => first.id - second.id);
  };

  /** Gitea files anyone's reply in a line thread under the review that began the thread. */
  const readReview = async (
    number: number,
    review: z.infer<typeof GiteaReview>,
    since: Date,
  ): Promise<Happening[]> => {
    const { id, body, user: actor, html_url: url, updated_at: submittedAt } = review;
    const state = STATES[review.state];
    if (!state) return [];
    const filed = review.comments_count > 0 ? await lineComments(number, id) : [];
    const own = filed.filter(({ user, created_at }) => user === actor && !isAfter(created_at, submittedAt));
    const happenings: Happening[] = [];
    if (isSince(submittedAt, since)) {
      const edits = await Promise.all(own.map(({ updated_at }) => isEdited(submittedAt, updated_at)));
      const comments = own.map(toReviewComment);
      happenings.push(
        markEdited(reviewSubmitted(number, { id, state, body, comments, actor, url }), edits.includes(true)),
      );
    }
    for (const reply of filed) {
      if (own.includes(reply) || !isSince(reply.created_at, since)) continue;
      const comment = { id: reply.id, text: reply.body, author: reply.user, url: reply.html_url };
      for (const happening of commented({ kind: "pullRequest", number }, comment))
        happenings.push(markEdited(happening, await isEdited(reply.created_at, reply.updated_at)));
    }
    return happenings;
  };

  return {
    async commentsSince(since) {
      const comments = await list(HubComment, (paging) =>
        repos.issueGetRepoComments(owner, repo, { since: since.toISOString(), ...paging }),
      );
      const happenings: Happening[] = [];
      for (const comment of comments.filter(({ at }) => isSince(at, since)))
        for (const happening of commented(comment.thread, comment))
          happenings.push(markEdited(happening, await isEdited(comment.at, comment.updatedAt)));
      return happenings;
    },
    async reviewsSince(number, since) {
      const reviews = await list(GiteaReview, (paging) =>
        repos.repoListPullReviews(owner, repo, number, paging),
      );
      const happenings: Happening[] = [];
      for (const review of reviews) happenings.push(...(await readReview(number, review, since)));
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
