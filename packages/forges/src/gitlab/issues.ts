import { z } from "zod";
import type { ForgeIssue, IssueDriver, LabelEvent } from "../driver.ts";
import { orNull, parse } from "../errors.ts";
import { Text, Time } from "../shapes.ts";
import { type GitLabClient, list, Username } from "./client.ts";
import { Note, notesApi, readNotes, toComment } from "./notes.ts";

const Issue = z
  .object({
    iid: z.number(),
    web_url: z.string(),
    title: z.string(),
    description: Text,
    author: Username,
    state: z.string(),
    labels: z.array(z.string()),
    created_at: Time,
  })
  .transform(
    ({ iid, web_url, title, description, author, state, labels, created_at }): ForgeIssue => ({
      number: iid,
      url: web_url,
      title,
      body: description,
      author,
      isOpen: state !== "closed",
      labels,
      createdAt: created_at,
    }),
  );

const LabelChange = z
  .object({
    id: z.number(),
    action: z.string(),
    user: Username,
    label: z.object({ name: z.string() }).nullish(),
    created_at: Time,
  })
  .transform(
    ({ id, action, user, label, created_at }): LabelEvent => ({
      id,
      label: label?.name ?? "",
      isAdded: action === "add",
      actor: user,
      at: created_at,
    }),
  );

export function gitlabIssues(client: GitLabClient): IssueDriver {
  const { api, project, webUrl } = client;
  return {
    read: async (number) => parse(Issue, await api.Issues.show(number, { projectId: project })),
    async changedSince(since) {
      const filter = { projectId: project, updatedAfter: since.toISOString() };
      const issues = list(Issue, (paging) => api.Issues.all({ ...filter, ...paging }));
      // GitLab answers 403 where issues are turned off.
      return (await orNull(issues, "auth")) ?? [];
    },
    labelEvents: (number) => list(LabelChange, (paging) => api.IssueLabelEvents.all(project, number, paging)),
    comments: async (thread) =>
      (await readNotes(client, thread))
        .filter(({ system }) => !system)
        .map((note) => toComment(webUrl, thread, note)),
    addComment: async (thread, text) =>
      toComment(
        webUrl,
        thread,
        parse(Note, await notesApi(client, thread).create(project, thread.number, text)),
      ),
    async editComment(thread, id, body) {
      await notesApi(client, thread).edit(project, thread.number, id, { body });
    },
  };
}
