import { randomBytes } from "node:crypto";
import type { RigPullRequest, RigReview, RigStatus, RigThread } from "../forge-rig.ts";

// What a mock forge knows, in no forge's own words.

export interface User {
  id: number;
  login: string;
  name: string;
}

export interface Note {
  id: number;
  author: User;
  text: string;
  at: string;
}

export interface LineNote extends Note {
  path: string;
  line: number;
  side: "old" | "new";
}

export interface Review extends Note {
  state: RigReview["state"];
  comments: LineNote[];
}

export interface LabelEvent {
  id: number;
  label: string;
  isAdded: boolean;
  actor: User;
  at: string;
}

export interface Thread extends RigThread {
  id: number;
  title: string;
  body: string;
  author: User;
  state: RigPullRequest["state"];
  labels: string[];
  labelEvents: LabelEvent[];
  notes: Note[];
  reviews: Review[];
  /** Empty for an issue. */
  branch: string;
  base: string;
  draft: boolean;
  isFromFork: boolean;
  isConfidential?: boolean;
  createdAt: string;
  updatedAt: string;
}

export interface Run {
  id: number;
  commit: string;
  branch: string;
  jobs: (RigStatus & { id: number })[];
}

export interface Repo {
  id: number;
  path: string;
  owner: User;
  isPrivate: boolean;
  permissions: Map<string, "read" | "write" | "admin">;
  /** Each branch's commits, oldest first. */
  branches: Map<string, string[]>;
  threads: Thread[];
  runs: Run[];
  webhooks: { url: string; secret: string }[];
}

export type Change = { repo: Repo; actor: User } & (
  | { type: "opened" | "closed" | "reopened"; thread: Thread }
  | { type: "labelled"; thread: Thread; event: LabelEvent }
  | { type: "commented"; thread: Thread; note: Note }
  | { type: "reviewed"; thread: Thread; review: Review }
  | { type: "pushed"; branch: string; commit: string }
  | { type: "ran"; run: Run }
);

export class World {
  readonly users: User[] = [];
  readonly tokens = new Map<string, User>();
  readonly repos: Repo[] = [];
  /** The site's URL, once it listens. */
  url = "";
  #lastId = 1000;
  #nowMs = Math.floor(Date.now() / 1000) * 1000;

  nextId(): number {
    return ++this.#lastId;
  }

  /** The clock moves only when it is told to. */
  now(): string {
    return new Date(this.#nowMs).toISOString();
  }

  advance(ms: number): void {
    this.#nowMs += ms;
  }

  addUser(login: string, name = ""): User {
    const user = { id: this.nextId(), login, name };
    this.users.push(user);
    return user;
  }

  addToken(user: User): string {
    const token = randomBytes(20).toString("hex");
    this.tokens.set(token, user);
    return token;
  }

  note(author: User, text: string): Note {
    return { id: this.nextId(), author, text, at: this.now() };
  }

  addThread(
    repo: Repo,
    fields: Pick<Thread, "kind" | "number" | "title" | "body" | "author"> & Partial<Thread>,
  ): Thread {
    const thread: Thread = {
      id: this.nextId(),
      state: "open",
      labels: [],
      labelEvents: [],
      notes: [],
      reviews: [],
      branch: "",
      base: "",
      draft: false,
      isFromFork: false,
      createdAt: this.now(),
      updatedAt: this.now(),
      ...fields,
    };
    repo.threads.push(thread);
    return thread;
  }
}

export function headOf(repo: Repo, branch: string): string {
  return repo.branches.get(branch)?.at(-1) ?? "0".repeat(40);
}

export function canWrite(repo: Repo, { login }: User): boolean {
  return ["write", "admin"].includes(repo.permissions.get(login) ?? "");
}

export function findThread(
  repo: Repo,
  kind: Thread["kind"],
  number: string | number | undefined,
): Thread | undefined {
  return repo.threads.find((thread) => thread.kind === kind && thread.number === Number(number));
}

export function pullRequestsOf(repo: Repo): Thread[] {
  return repo.threads.filter(({ kind }) => kind === "pullRequest");
}

export function hasOpenPullRequest(repo: Repo, branch: string): boolean {
  return pullRequestsOf(repo).some(
    (pull) => pull.branch === branch && pull.state === "open" && !pull.isFromFork,
  );
}

export function stateOf({ jobs }: Run): RigStatus["state"] {
  return (
    (["pending", "failure"] as const).find((state) => jobs.some((job) => job.state === state)) ?? "success"
  );
}

export function isSince(time: string, since: string | null): boolean {
  return since === null || Date.parse(time) >= Date.parse(since);
}
