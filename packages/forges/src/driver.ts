import type {
  CoAuthor,
  FailedJob,
  GitCredential,
  Happening,
  Issue,
  IssueComment,
  PullRequest,
  Thread,
  WebhookDelivery,
} from "./contract.ts";
import type { Page } from "./paging.ts";

export interface PullRequestText {
  title: string;
  body: string;
  draft: boolean;
}

export interface ForgePullRequest extends PullRequest {
  draftInTitleOnly: boolean;
  updatedAt: string;
}

export interface ForgeComment extends IssueComment {
  id: number;
  url: string;
}

export interface ForgeIssue extends Omit<Issue, "comments"> {
  labels: string[];
  createdAt: string;
  updatedAt: string;
}

export interface LabelEvent {
  id: number;
  label: string;
  isAdded: boolean;
  actor: string;
  at: string;
}

export interface CiState {
  failed: FailedJob[];
  isRunning: boolean;
}

/** What a webhook says has changed. Most payloads lack what a happening's key needs, so the API is read. */
export type Hint =
  | { type: "happened"; happenings: Happening[] }
  /** `added` is missing where the payload does not name the labels. */
  | { type: "labels"; issue: number; since: Date; added?: string[] }
  | { type: "reviews"; pullRequest: number; since: Date }
  | { type: "comments"; thread: Thread; since: Date }
  /** Null where the payload does not say. */
  | { type: "ci"; branches: string[] | null; commit: string | null }
  | { type: "pushed"; branch: string; commit: string }
  | { type: "closed"; pullRequest: number; merged: boolean }
  | { type: "reopened"; pullRequest: number };

export interface AccountDriver {
  whoAmI(): Promise<string>;
  /** What the credential lacks on this repo, as the end of "X can see the repo, but ...". */
  missingAccess(): Promise<string | null>;
  gitCredential(): Promise<GitCredential>;
  canWrite(login: string): Promise<boolean>;
  coAuthor(login: string): Promise<CoAuthor>;
}

export interface PullRequestDriver {
  maxBodyChars: number;
  draftPrefix: RegExp;
  /** In any state, preferring an open one. Never one from a fork. */
  find(branch: string, base: string): Promise<ForgePullRequest | null>;
  read(number: number): Promise<ForgePullRequest>;
  open(branch: string, base: string, text: PullRequestText): Promise<ForgePullRequest>;
  update(current: ForgePullRequest, text: PullRequestText): Promise<ForgePullRequest>;
  changedSince(since: Date): Promise<ForgePullRequest[]>;
}

export interface IssueDriver {
  read(number: number): Promise<ForgeIssue>;
  listOpen(page: number): Promise<Page<ForgeIssue>>;
  changedSince(since: Date): Promise<ForgeIssue[]>;
  /** Whether someone who is neither its author nor a writer could have changed its title or body. */
  isEdited(issue: ForgeIssue): Promise<boolean>;
  labelEvents(number: number, since: Date): Promise<LabelEvent[]>;
  /** Oldest first. */
  comments(thread: Thread): Promise<ForgeComment[]>;
  addComment(thread: Thread, text: string): Promise<ForgeComment>;
  editComment(thread: Thread, id: number, text: string): Promise<void>;
}

export interface ActivityDriver {
  /** `changed` is for a forge that cannot list a whole repo's comments. */
  commentsSince(since: Date, changed: Thread[]): Promise<Happening[]>;
  /** Also the replies in line threads, where `commentsSince` cannot see them. */
  reviewsSince(pullRequest: number, since: Date): Promise<Happening[]>;
  ci(pullRequest: ForgePullRequest): Promise<CiState>;
}

/** One forge's requests. Every decision that the forges share is made above this. */
export interface Driver {
  account: AccountDriver;
  pullRequests: PullRequestDriver;
  issues: IssueDriver;
  activity: ActivityDriver;
  /** Empty for another repo's delivery. */
  hints(delivery: WebhookDelivery): Hint[];
}
