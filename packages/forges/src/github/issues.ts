import { z } from "zod";
import type { IssueDriver } from "../driver.ts";
import { parse } from "../errors.ts";
import { HubComment, HubIssue, Login } from "../hub-shapes.ts";
import { Time } from "../shapes.ts";
import { type GitHubClient, list, onePage } from "./client.ts";

const LabelChange = z.object({
  id: z.number(),
  actor: Login,
  label: z.object({ name: z.string() }),
  created_at: Time,
});

export function githubIssues({ octokit, where }: GitHubClient): IssueDriver {
  return {
    read: async (issue_number) =>
      parse(HubIssue, (await (await octokit()).issues.get({ ...where, issue_number })).data),
    async listOpen(page) {
      const { issues } = await octokit();
      const { items, hasMore } = await onePage(
        (paging) => issues.listForRepo({ ...where, state: "open", ...paging }),
        page,
      );
      return {
        items: parse(z.array(HubIssue), items).filter(({ thread }) => thread.kind === "issue"),
        hasMore,
      };
    },
    async changedSince(since) {
      const { issues } = await octokit();
      const found = await list((paging) =>
        issues.listForRepo({ ...where, state: "all", since: since.toISOString(), ...paging }),
      );
      return parse(z.array(HubIssue), found).filter(({ thread }) => thread.kind === "issue");
    },
    // Only writers can edit what others wrote.
    isEdited: async () => false,
    async labelEvents(issue_number) {
      const { issues } = await octokit();
      const events = await list((paging) => issues.listEvents({ ...where, issue_number, ...paging }));
      return events
        .filter(({ event }) => event === "labeled" || event === "unlabeled")
        .map((change) => {
          const { id, actor, label, created_at } = parse(LabelChange, change);
          return { id, actor, label: label.name, isAdded: change.event === "labeled", at: created_at };
        });
    },
    async comments({ number: issue_number }) {
      const { issues } = await octokit();
      return parse(
        z.array(HubComment),
        await list((paging) => issues.listComments({ ...where, issue_number, ...paging })),
      );
    },
    async addComment({ number: issue_number }, body) {
      return parse(
        HubComment,
        (await (await octokit()).issues.createComment({ ...where, issue_number, body })).data,
      );
    },
    async editComment(_thread, comment_id, body) {
      await (await octokit()).issues.updateComment({ ...where, comment_id, body });
    },
  };
}
