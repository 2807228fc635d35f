import { z } from "zod";
import type { Thread } from "../contract.ts";
import type { Hint } from "../driver.ts";
import { parse } from "../errors.ts";
import { commented, isSameName, issueOpened } from "../happenings.ts";
import { isOwnComment } from "../marker.ts";
import { type HintReaders, pushHints, Text, Time } from "../shapes.ts";
import { shortlyBefore } from "../time.ts";
import { type GitLabClient, Username } from "./client.ts";
import { noteUrl } from "./notes.ts";

const Envelope = z.object({
  object_kind: Text,
  project: z.object({ path_with_namespace: z.string() }).nullish(),
});
const Numbered = z.object({ iid: z.number() });
const Labels = z.array(z.object({ title: z.string() }).transform(({ title }) => title));

const IssuePayload = z.object({
  user: Username,
  object_attributes: Numbered.extend({
    action: Text,
    title: z.string(),
    description: Text,
    url: z.string(),
    updated_at: Time,
  }),
  labels: Labels.nullish(),
  changes: z
    .object({ labels: z.object({ previous: Labels.nullish(), current: Labels }).optional() })
    .nullish(),
});

const NotePayload = z.object({
  event_type: Text,
  user: Username,
  object_attributes: z.object({
    id: z.number(),
    action: Text,
    note: z.string(),
    system: z.boolean(),
    internal: z.boolean().nullish(),
    created_at: Time,
  }),
  issue: Numbered.nullish(),
  merge_request: Numbered.nullish(),
});

const MergeRequestPayload = z.object({
  object_attributes: Numbered.extend({ action: Text, updated_at: Time }),
  changes: z.object({ reviewers: z.unknown().optional() }).nullish(),
});

const PipelinePayload = z.object({
  object_attributes: z.object({ status: z.string(), ref: z.string() }),
  merge_request: z.object({ source_branch: z.string() }).nullish(),
});

function issueHints(payload: unknown): Hint[] {
  const { user: author, object_attributes, labels, changes } = parse(IssuePayload, payload);
  const { iid: number, action, title, description: body, url, updated_at } = object_attributes;
  const { current = [], previous } = changes?.labels ?? {};
  const added = action === "open" ? (labels ?? []) : current.filter((label) => !previous?.includes(label));
  const happenings = action === "open" ? [issueOpened({ number, title, body, author, url })] : [];
  return [
    { type: "happened", happenings },
    { type: "labels", issue: number, since: shortlyBefore(updated_at), added },
  ];
}

function noteHints(webUrl: string, payload: unknown): Hint[] {
  const { event_type, user: author, object_attributes, issue, merge_request } = parse(NotePayload, payload);
  const { id, action, note: text, system, internal, created_at } = object_attributes;
  if (action === "update" || system || internal || isOwnComment(text)) return [];
  const since = new Date(created_at);
  if (merge_request) {
    return [
      { type: "comments", thread: { kind: "pullRequest", number: merge_request.iid }, since },
      { type: "reviews", pullRequest: merge_request.iid, since },
    ];
  }
  if (!issue) return [];
  const thread: Thread = { kind: "issue", number: issue.iid };
  // This kind covers internal notes too, and not every version says which it is.
  if (event_type === "confidential_note") return [{ type: "comments", thread, since }];
  return [
    {
      type: "happened",
      happenings: commented(thread, { id, text, author, url: noteUrl(webUrl, thread, id) }),
    },
  ];
}

function mergeRequestHints(payload: unknown): Hint[] {
  const { object_attributes, changes } = parse(MergeRequestPayload, payload);
  const { iid: pullRequest, action, updated_at } = object_attributes;
  if (action === "close" || action === "merge")
    return [{ type: "closed", pullRequest, merged: action === "merge" }];
  if (action === "reopen") return [{ type: "reopened", pullRequest }];
  const isVerdict = action === "approved" || action === "approval" || changes?.reviewers !== undefined;
  return isVerdict ? [{ type: "reviews", pullRequest, since: shortlyBefore(updated_at) }] : [];
}

/** A merge request's pipeline may run on a trial merge, so its commit says nothing. */
function pipelineHints(payload: unknown): Hint[] {
  const { object_attributes, merge_request } = parse(PipelinePayload, payload);
  if (object_attributes.status !== "failed") return [];
  return [{ type: "ci", branches: [merge_request?.source_branch ?? object_attributes.ref], commit: null }];
}

export function gitlabHints({ project, webUrl }: GitLabClient, payload: unknown): Hint[] {
  const readers: HintReaders = {
    issue: issueHints,
    work_item: issueHints,
    note: (note) => noteHints(webUrl, note),
    merge_request: mergeRequestHints,
    pipeline: pipelineHints,
    push: pushHints,
  };
  const { object_kind: kind, project: source } = parse(Envelope, payload);
  if (!isSameName(source?.path_with_namespace ?? "", project) || !Object.hasOwn(readers, kind)) return [];
  return readers[kind]?.(payload) ?? [];
}
