import { z } from "zod";
import type { ForgePullRequest, PullRequestDriver, PullRequestText } from "../driver.ts";
import { parse } from "../errors.ts";
import { Text, Time } from "../shapes.ts";
import { type GitLabClient, list } from "./client.ts";

const DRAFT_PREFIX = /^(?:(?:Draft:|\[Draft\]|\(Draft\))\s*)+/i;

const MergeRequest = z
  .object({
    iid: z.number(),
    web_url: z.string(),
    state: z.string(),
    title: z.string(),
    source_branch: z.string(),
    source_project_id: z.number().nullable(),
    target_project_id: z.number(),
    sha: Text,
    updated_at: Time,
  })
  .transform((request): ForgePullRequest & { isFromFork: boolean } => ({
    number: request.iid,
    url: request.web_url,
    state: request.state === "merged" || request.state === "closed" ? request.state : "open",
    title: request.title.replace(DRAFT_PREFIX, ""),
    draft: DRAFT_PREFIX.test(request.title),
    draftInTitleOnly: false,
    branch: request.source_branch,
    headCommit: request.sha,
    updatedAt: request.updated_at,
    isFromFork: request.source_project_id !== request.target_project_id,
  }));

function titleOf({ title, draft }: PullRequestText): string {
  return draft ? `Draft: ${title}` : title;
}

export function gitlabMergeRequests({ api: { MergeRequests }, project }: GitLabClient): PullRequestDriver {
  return {
    // The limit is about a million bytes, and a character may take three.
    maxBodyChars: 250_000,
    draftPrefix: DRAFT_PREFIX,
    async find(sourceBranch) {
      const found = await list(MergeRequest, (paging) =>
        MergeRequests.all({ projectId: project, sourceBranch, ...paging }),
      );
      const ours = found.filter(({ isFromFork }) => !isFromFork);
      return ours.find(({ state }) => state === "open") ?? ours[0] ?? null;
    },
    read: async (number) => parse(MergeRequest, await MergeRequests.show(project, number)),
    open: async (branch, base, text) =>
      parse(
        MergeRequest,
        await MergeRequests.create(project, branch, base, titleOf(text), { description: text.body }),
      ),
    update: async ({ number }, text) =>
      parse(
        MergeRequest,
        await MergeRequests.edit(project, number, { title: titleOf(text), description: text.body }),
      ),
    changedSince: (since) =>
      list(MergeRequest, (paging) =>
        MergeRequests.all({ projectId: project, updatedAfter: since.toISOString(), ...paging }),
      ),
  };
}
