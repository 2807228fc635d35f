import { z } from "zod";
import type { IssueDriver } from "../driver.ts";
import { parse } from "../errors.ts";
import { HubComment, HubIssue, Login } from "../hub-shapes.ts";
import { Text, Time } from "../shapes.ts";
import { type GiteaClient, list, one, PAGE_SIZE } from "./client.ts";
import type { EditCheck } from "./edits.ts";

const TimelineEntry = z.object({
  id: z.number(),
  type: z.string(),
  body: Text,
  user: Login,
  label: z.object({ name: z.string() }).nullish(),
  created_at: Time,
});

export function giteaIssues({ repos, owner, repo }: GiteaClient, isEdited: EditCheck): IssueDriver {
  return {
    read: (number) => one(HubIssue, repos.issueGetIssue(owner, repo, number)),
    async listOpen(page) {
      const filter = { state: "open", type: "issues", page, limit: PAGE_SIZE } as const;
      const { data, headers } = await repos.issueListIssues(owner, repo, filter);
      return {
        items: parse(z.array(HubIssue), data),
        hasMore: headers.get("link")?.includes('rel="next"') ?? false,
      };
    },
    changedSince: (since) =>
      list(HubIssue, (paging) =>
        repos.issueListIssues(owner, repo, {
          state: "all",
          type: "issues",
          since: since.toISOString(),
          ...paging,
        }),
      ),
    isEdited: ({ createdAt, updatedAt }) => isEdited(createdAt, updatedAt),
    async labelEvents(number, since) {
      const entries = await list(TimelineEntry, (paging) =>
        repos.issueGetCommentsAndTimeline(owner, repo, number, { since: since.toISOString(), ...paging }),
      );
      return entries.flatMap(({ id, type, body, user, label, created_at }) =>
        type === "label" && label
          ? [{ id, label: label.name, isAdded: body === "1", actor: user, at: created_at }]
          : [],
      );
    },
    comments: ({ number }) => one(z.array(HubComment), repos.issueGetComments(owner, repo, number)),
    addComment: ({ number }, body) =>
      one(HubComment, repos.issueCreateComment(owner, repo, number, { body })),
    async editComment(_thread, id, body) {
      await repos.issueEditComment(owner, repo, id, { body });
    },
  };
}
