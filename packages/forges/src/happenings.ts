import { stripVTControlCharacters } from "node:util";
import type { FailedJob, Happening, ReviewComment, Thread, WatchedPullRequest } from "./contract.ts";
import type { ForgeComment, ForgeIssue, ForgePullRequest, LabelEvent } from "./driver.ts";
import { isOwnComment } from "./marker.ts";
import { isSince } from "./time.ts";

// Every key is made here, from what a webhook and a poll both know.

const MAX_EXCERPT_CHARS = 4000;
const MAX_FAILED_JOBS = 20;
/** Each log is a request. */
export const MAX_JOB_LOGS = 3;

export interface Review {
  id: number;
  state: "approved" | "changesRequested" | "commented";
  body: string;
  comments: ReviewComment[];
  actor: string;
  url: string;
}

export function isSameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** Nothing if the label has come off again. */
export function issueLabelled(issue: number, label: string, events: LabelEvent[], since: Date): Happening[] {
  const last = events
    .filter((event) => isSameName(event.label, label))
    .toSorted((one, other) => one.id - other.id)
    .at(-1);
  if (!last?.isAdded || !isSince(last.at, since)) return [];
  return [{ key: `label:${issue}:${last.id}`, type: "issueLabelled", issue, label, actor: last.actor }];
}

export function issueOpened(
  issue: Pick<ForgeIssue, "number" | "title" | "body" | "author" | "url">,
): Happening {
  const { number, title, body, author, url } = issue;
  const text = `${title}\n\n${body}`.trim();
  return { key: `issue:${number}`, type: "issueOpened", issue: number, text, actor: author, url };
}

export function commented(thread: Thread, { id, text, author, url }: Omit<ForgeComment, "at">): Happening[] {
  return isOwnComment(text)
    ? []
    : [{ key: `comment:${id}`, type: "commented", thread, text, actor: author, url }];
}

export function reviewSubmitted(pullRequest: number, { id, ...review }: Review): Happening {
  return { key: `review:${pullRequest}:${id}`, type: "reviewSubmitted", pullRequest, ...review };
}

export function markEdited(happening: Happening, isEdited: boolean): Happening {
  return isEdited ? { ...happening, isEdited } : happening;
}

export function ciFailed({ number, branch, headCommit }: ForgePullRequest, failed: FailedJob[]): Happening[] {
  if (failed.length === 0) return [];
  const jobs = failed.slice(0, MAX_FAILED_JOBS).map((job) => ({
    ...job,
    excerpt: stripVTControlCharacters(job.excerpt).trim().slice(-MAX_EXCERPT_CHARS).toWellFormed(),
  }));
  return [
    {
      key: `ci:${number}:${headCommit}`,
      type: "ciFailed",
      pullRequest: number,
      branch,
      commit: headCommit,
      jobs,
    },
  ];
}

export function branchPushed({ number, branch }: WatchedPullRequest, commit: string): Happening {
  return { key: `push:${number}:${commit}`, type: "branchPushed", pullRequest: number, branch, commit };
}

export function pullRequestClosed({ number, branch }: WatchedPullRequest, merged: boolean): Happening {
  const key = `${merged ? "merged" : "closed"}:${number}`;
  return { key, type: "pullRequestClosed", pullRequest: number, branch, merged };
}

export function pullRequestReopened({ number, branch }: WatchedPullRequest): Happening {
  return { key: `reopened:${number}`, type: "pullRequestReopened", pullRequest: number, branch };
}
