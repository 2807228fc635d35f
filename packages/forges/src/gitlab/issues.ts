import { z } from "zod";
import type { ForgeIssue, IssueDriver, LabelEvent } from "../driver.ts";
import { orNull, parse } from "../errors.ts";
import { Text, Time } from "../shapes.ts";
import { type GitLabClient, list, onePage, Username } from "./client.ts";
import { Note, notesApi, readNotes, toComment } from "./notes.ts";

/** The system notes for an edit, which a Reporter may make. Only Maintainers can edit another's note. */
const EDIT_NOTE = /^(?:<\w+>)?changed (?:the description|title)/;

const Issue = z
  .object({
    iid: z.number(),
    web_url: z.string(),
    title: z.string(),
    description: Text,
    author: Username,
    state: z.string(),
    confidential: z.boolean().optional(),
    labels: z.array(z.string()),
    created_at: Time,
    updated_at: Time,
  })
  .transform(
    ({
      iid,
      web_url,
      title,
      description,
      author,
      state,
      confidential,
      labels,
      created_at,
      updated_at,
    }): ForgeIssue => ({
      number: iid,
      url: web_url,
      title,
      body: description,
      author,
      isOpen: state !== "closed",
      isConfidential: confidential,
      labels,
      createdAt: created_at,
      updatedAt: updated_at,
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
    listOpen: (page) =>
      onePage(Issue, (paging) => api.Issues.all({ projectId: project, state: "opened", ...paging }), page),
    async changedSince(since) {
      const filter = { projectId: project, updatedAfter: since.toISOString() };
      const issues = list(Issue, (paging) => api.Issues.all({ ...filter, ...paging }));
      // GitLab answers 403 where issues are turned off.
      return (await orNull(issues, "auth")) ?? [];
    },
    async isEdited({ number, author }) {
      const notes = await orNull(readNotes(client, { kind: "issue", number }), "notFound");
      return (
        notes?.some((note) => note.system && note.author !== author && EDIT_NOTE.test(note.body)) ?? true
      );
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
