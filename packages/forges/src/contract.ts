/** `gitea` covers Forgejo. */
export const FORGE_TYPES = ["github", "gitlab", "gitea"] as const;
export type ForgeType = (typeof FORGE_TYPES)[number];

export type ForgeAuth =
  | { type: "token"; token: string }
  /** Without an installation id, the one that covers the repo is looked up. */
  | { type: "githubApp"; appId: string; privateKey: string; installationId?: number };

export interface RepoLocation {
  /** Such as `https://api.github.com`, `https://host/api/v4` or `https://host/git/api/v1`. */
  apiUrl: string;
  /** `owner/name`, or on GitLab `group/subgroup/name`. */
  repoPath: string;
}

export interface ForgeOptions extends RepoLocation {
  type: ForgeType;
  auth: ForgeAuth;
  /** Ends every call of this client, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** For each request, with its body. */
  timeoutMs?: number;
}

export type ForgeErrorKind = "auth" | "notFound" | "rateLimited" | "unavailable" | "invalid";

/** Only `rateLimited` and `unavailable` are worth a retry. The message is fit to show to a person. */
export class ForgeError extends Error {
  override readonly name = "ForgeError";
  readonly kind: ForgeErrorKind;
  readonly status: number | null;
  /** Set when the kind is `rateLimited`. */
  readonly retryAt: Date | null;

  constructor(kind: ForgeErrorKind, message: string, details: { status?: number; retryAt?: Date } = {}) {
    super(message);
    this.kind = kind;
    this.status = details.status ?? null;
    this.retryAt = details.retryAt ?? null;
  }
}

export interface Access {
  ok: boolean;
  /** A sentence: who we are and what we may do, or what to fix. */
  message: string;
}

export interface GitCredential {
  username: string;
  password: string;
}

export interface CoAuthor {
  name: string;
  email: string;
}

export interface PullRequestInput {
  branch: string;
  /** Used when opening. A base that people changed later is kept. */
  base: string;
  /** Used when opening. Without a draft prefix, and already defused. */
  title: string;
  /** Already defused. Cut, with a notice, at the forge's `maxBodyChars`. */
  body: string;
  draft: boolean;
  /** From an earlier call, if known: it finds the pull request even after its branch was deleted. */
  number?: number;
}

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  /** Without a draft prefix. */
  title: string;
  draft: boolean;
  branch: string;
  headCommit: string;
}

export interface SavedPullRequest extends PullRequest {
  /** `untouched`: it is closed or merged, and stays so. */
  outcome: "opened" | "updated" | "untouched";
  /** The GitHub plan has no drafts, so only the title says "[Draft]" and nothing blocks a merge. */
  draftInTitleOnly: boolean;
}

/** GitLab numbers issues and merge requests apart. */
export interface Thread {
  kind: "issue" | "pullRequest";
  number: number;
}

export interface IssueComment {
  author: string;
  text: string;
  at: string;
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  isOpen: boolean;
  /** Only GitLab has such issues. */
  isConfidential?: boolean;
  /** The latest 20, oldest first, without our own. Anyone may have written them. */
  comments: IssueComment[];
}

export interface ListedIssue extends Pick<Issue, "number" | "url" | "title" | "author"> {
  labels: string[];
  updatedAt: string;
}

export interface IssuePage {
  items: ListedIssue[];
  hasMore: boolean;
}

export interface ReviewComment {
  /** Null for a remark on no file. */
  path: string | null;
  /** Null for a remark on a whole file. */
  line: number | null;
  side: "old" | "new";
  text: string;
}

export interface FailedJob {
  name: string;
  url: string | null;
  /** The end of its log, or its summary: 4,000 characters at most. Untrusted. */
  excerpt: string;
}

/**
 * People are named by login. `key` is unique within a repo, and the same by webhook and by polling.
 * A happening can be reported more than once: deduplicate on `key`.
 * With `isEdited`, its text may no longer be the actor's: someone without write access could have changed it.
 */
export type Happening = { key: string; isEdited?: true } & (
  | { type: "issueLabelled"; issue: number; label: string; actor: string }
  /** `text` is the title and the body. An issue opened with the label also gives `issueLabelled`. */
  | { type: "issueOpened"; issue: number; text: string; actor: string; url: string }
  /** On any issue or pull request. Our own comments are left out, and an edit is no new comment. */
  | { type: "commented"; thread: Thread; text: string; actor: string; url: string }
  | {
      type: "reviewSubmitted";
      pullRequest: number;
      state: "approved" | "changesRequested" | "commented";
      body: string;
      comments: ReviewComment[];
      actor: string;
      url: string;
    }
  /** One key for a commit, with the jobs that have failed so far. Only for a pull request's head. */
  | { type: "ciFailed"; pullRequest: number; branch: string; commit: string; jobs: FailedJob[] }
  /** Our own pushes too, and polling reports the head that it first sees: compare `commit`. */
  | { type: "branchPushed"; pullRequest: number; branch: string; commit: string }
  | { type: "pullRequestClosed"; pullRequest: number; branch: string; merged: boolean }
  | { type: "pullRequestReopened"; pullRequest: number; branch: string }
);

export interface WatchedPullRequest {
  number: number;
  branch: string;
  /** As far as we know. It costs no request until it changes. */
  isClosed?: boolean;
}

export interface Watch {
  /** The one label to report, in any case of letters. */
  label: string;
  /** Our unmerged pull requests. Reviews, CI, pushes, closing and reopening are reported for these alone. */
  pullRequests: WatchedPullRequest[];
}

export interface WebhookRequest {
  /** With lower-case names, as Node gives them. */
  headers: Record<string, string | string[] | undefined>;
  rawBody: Uint8Array;
}

/** Plain JSON, so it can be stored or queued. */
export interface WebhookDelivery {
  /** The same when the forge retries. */
  id: string;
  event: string;
  payload: unknown;
}

export interface Polled {
  happenings: Happening[];
  /** Opaque. Store it once the happenings are handled. */
  cursor: string;
}

/** One repo on one forge. Calls throw `ForgeError`. Nothing here can merge. */
export interface Forge {
  readonly type: ForgeType;
  readonly maxBodyChars: number;
  /** Our login. */
  whoAmI(): Promise<string>;
  /** Reports a failure instead of throwing it. */
  testAccess(): Promise<Access>;
  /** For git over HTTP. Ask before each fetch or push: an App's token lasts an hour. */
  gitCredential(): Promise<GitCredential>;
  /** Opens or updates the one pull request of a branch. Safe to repeat. */
  savePullRequest(input: PullRequestInput): Promise<SavedPullRequest>;
  readPullRequest(number: number): Promise<PullRequest>;
  /** What a webhook about failed CI on its head would give. */
  readFailedCi(number: number): Promise<Happening[]>;
  /** `body` is already defused. With a `key`, a repeat edits the comment instead of adding another. */
  comment(thread: Thread, body: string, key?: string): Promise<{ url: string }>;
  readIssue(number: number): Promise<Issue>;
  /** The newest first, without confidential ones. Pages count from 1, and one may be short and not the last. */
  listOpenIssues(page: number): Promise<IssuePage>;
  /** False for an unknown login. */
  canWrite(login: string): Promise<boolean>;
  /** With the forge's no-reply address. Both fields are safe in a commit trailer. */
  coAuthor(login: string): Promise<CoAuthor>;
  /** Empty for other repos and events. It calls the API, and on GitLab may wait seconds for a review's notes. */
  readWebhook(delivery: WebhookDelivery, watch: Watch): Promise<Happening[]>;
  /** A null cursor starts from now: older labels, comments and reviews are never reported. */
  poll(cursor: string | null, watch: Watch): Promise<Polled>;
}
