import { z } from "zod";
import type { Thread } from "./contract.ts";
import type { ForgeComment, ForgeIssue, Hint } from "./driver.ts";
import { parse } from "./errors.ts";
import { commented, isSameName, issueOpened } from "./happenings.ts";
import { type HintReaders, Text, Time } from "./shapes.ts";
import { shortlyBefore } from "./time.ts";

// Gitea follows GitHub in its issues, comments and several webhooks, so the two share these.

/** A deleted account has no login, and so no rights. */
export const Login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? "");

export const HubIssue = z
  .object({
    number: z.number(),
    html_url: z.string(),
    title: z.string(),
    body: Text,
    user: Login,
    state: z.string().optional(),
    labels: z
      .array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]))
      .nullish(),
    pull_request: z.unknown().optional(),
    created_at: Time,
    updated_at: Time,
  })
  .transform((issue): ForgeIssue & { thread: Thread } => ({
    number: issue.number,
    url: issue.html_url,
    title: issue.title,
    body: issue.body,
    author: issue.user,
    isOpen: issue.state !== "closed",
    labels: issue.labels ?? [],
    createdAt: issue.created_at,
    updatedAt: issue.updated_at,
    thread: { kind: issue.pull_request ? "pullRequest" : "issue", number: issue.number },
  }));

const COMMENT_URL = /\/(issues|pulls?)\/(\d+)(?:\/files)?#[^/]*$/;

export const HubComment = z
  .object({
    id: z.number(),
    html_url: z.string().regex(COMMENT_URL),
    body: Text,
    user: Login,
    created_at: Time,
    updated_at: Time.optional(),
  })
  .transform(
    ({
      id,
      html_url: url,
      body,
      user,
      created_at,
      updated_at,
    }): ForgeComment & { thread: Thread; updatedAt: string } => {
      const [, kind, number] = COMMENT_URL.exec(url) ?? [];
      const thread: Thread = { kind: kind === "issues" ? "issue" : "pullRequest", number: Number(number) };
      return {
        id,
        url,
        text: body,
        author: user,
        at: created_at,
        updatedAt: updated_at ?? created_at,
        thread,
      };
    },
  );

const Envelope = z.object({
  action: z.string().optional(),
  repository: z.object({ full_name: z.string() }).nullish(),
});
const IssuePayload = z.object({ issue: HubIssue });
const CommentPayload = z.object({ issue: HubIssue, comment: HubComment });
const PullPayload = z.object({
  pull_request: z.object({ number: z.number(), merged: z.boolean().nullish() }),
});

export function labelHints(payload: unknown): Hint[] {
  const { number, labels, updatedAt } = parse(IssuePayload, payload).issue;
  return labels.length > 0 ? [{ type: "labels", issue: number, since: shortlyBefore(updatedAt) }] : [];
}

export function openedHints(payload: unknown): Hint[] {
  return [{ type: "happened", happenings: [issueOpened(parse(IssuePayload, payload).issue)] }];
}

export function commentHints(payload: unknown): Hint[] {
  const { issue, comment } = parse(CommentPayload, payload);
  return [{ type: "happened", happenings: commented(issue.thread, comment) }];
}

export function closedHints(payload: unknown): Hint[] {
  const { number, merged } = parse(PullPayload, payload).pull_request;
  return [{ type: "closed", pullRequest: number, merged: merged ?? false }];
}

export function reopenedHints(payload: unknown): Hint[] {
  return [{ type: "reopened", pullRequest: parse(PullPayload, payload).pull_request.number }];
}

/** `readers` go by `event` or `event.action`. */
export function hubHints(readers: HintReaders, repoPath: string, event: string, payload: unknown): Hint[] {
  const { action, repository } = parse(Envelope, payload);
  const name = action ? `${event}.${action}` : event;
  if (!isSameName(repository?.full_name ?? "", repoPath) || !Object.hasOwn(readers, name)) return [];
  return readers[name]?.(payload) ?? [];
}
