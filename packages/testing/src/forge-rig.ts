export interface RigUser {
  login: string;
  token: string;
}

export interface RigThread {
  kind: "issue" | "pullRequest";
  number: number;
}

export interface RigReview {
  state: "approved" | "changesRequested" | "commented";
  body: string;
  comments?: { path: string; line: number; side?: "old" | "new"; text: string }[];
}

export interface RigStatus {
  name: string;
  state: "pending" | "success" | "failure";
  /** Stands for the job's output too. */
  description?: string;
}

export interface RigPullRequest {
  number: number;
  /** As the forge stores it, with any draft prefix. */
  title: string;
  body: string;
  branch: string;
  base: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
}

/** What people do on a repo. Where no user is named, its owner acts. */
export interface RigRepo {
  /** `owner/name` */
  path: string;
  /** For git over HTTP, with no credential. */
  url: string;
  addCollaborator(user: RigUser, permission: "read" | "write"): Promise<void>;
  /** Writes files on a branch, which starts from `main` if it is new. Resolves with the commit's id. */
  commit(branch: string, files: Record<string, string>, message?: string): Promise<string>;
  openIssue(by: RigUser, issue: { title: string; body: string; labels?: string[] }): Promise<number>;
  /** Makes the label if the repo lacks it. */
  label(by: RigUser, issue: number, label: string): Promise<void>;
  unlabel(by: RigUser, issue: number, label: string): Promise<void>;
  comment(by: RigUser, thread: RigThread, text: string): Promise<void>;
  comments(thread: RigThread): Promise<{ author: string; text: string }[]>;
  review(by: RigUser, pullRequest: number, review: RigReview): Promise<void>;
  /** Reports the jobs of one CI run. */
  setStatuses(commit: string, statuses: RigStatus[]): Promise<void>;
  /** Oldest first, in any state. */
  pullRequests(): Promise<RigPullRequest[]>;
  retitle(pullRequest: number, title: string): Promise<void>;
  close(pullRequest: number): Promise<void>;
  reopen(pullRequest: number): Promise<void>;
  merge(pullRequest: number): Promise<void>;
  /** Subscribes to every event. */
  addWebhook(url: string, secret: string): Promise<void>;
}

/** The same handle on a real Gitea and on the mocks of GitHub and GitLab. */
export interface ForgeRig<Repo extends RigRepo = RigRepo> {
  apiUrl: string;
  createUser(login: string, fullName?: string): Promise<RigUser>;
  /** Public unless asked otherwise, with the files on `main`. */
  createRepo(
    owner: RigUser,
    name: string,
    files: Record<string, string>,
    options?: { private?: boolean },
  ): Promise<Repo>;
  stop(): Promise<void>;
}
