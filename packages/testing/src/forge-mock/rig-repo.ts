import { randomBytes } from "node:crypto";
import type { RigRepo, RigThread, RigUser } from "../forge-rig.ts";
import {
  type Change,
  findThread,
  pullRequestsOf,
  type Repo,
  type Thread,
  type User,
  type World,
} from "./world.ts";

/** The time between the notes of one review, as they are written. */
const NOTE_GAP_MS = 400;

export interface MockRepo extends RigRepo {
  /** For what the helpers do not cover. */
  state: Repo;
}

export interface Habits {
  nextNumber(repo: Repo, kind: Thread["kind"]): number;
  isDraft(pullRequest: Thread): boolean;
}

function must<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`The mock forge has no ${what}.`);
  return value;
}

/** Only commits' ids are kept: the mocks serve no git. */
export function rigRepo(
  world: World,
  repo: Repo,
  habits: Habits,
  announce: (change: Change) => Promise<void>,
): MockRepo {
  const userOf = ({ login }: RigUser): User =>
    must(
      world.users.find((user) => user.login === login),
      `user ${login}`,
    );
  const threadOf = ({ kind, number }: RigThread): Thread =>
    must(findThread(repo, kind, number), `${kind} ${number}`);
  const pullOf = (number: number): Thread => threadOf({ kind: "pullRequest", number });
  const setLabel = (by: RigUser, number: number, label: string, isAdded: boolean): Promise<void> => {
    const thread = threadOf({ kind: "issue", number });
    const event = { id: world.nextId(), label, isAdded, actor: userOf(by), at: world.now() };
    thread.labels = [...thread.labels.filter((name) => name !== label), ...(isAdded ? [label] : [])];
    thread.labelEvents.push(event);
    return announce({ type: "labelled", repo, actor: event.actor, thread, event });
  };
  const end = (number: number, state: Thread["state"]): Promise<void> =>
    announce({ type: "closed", repo, actor: repo.owner, thread: Object.assign(pullOf(number), { state }) });

  return {
    state: repo,
    path: repo.path,
    url: `${world.url}/${repo.path}.git`,
    async addCollaborator({ login }, permission) {
      repo.permissions.set(login, permission);
    },
    async commit(branch) {
      const commit = randomBytes(20).toString("hex");
      repo.branches.set(branch, [...(repo.branches.get(branch) ?? []), commit]);
      for (const pull of pullRequestsOf(repo)) if (pull.branch === branch) pull.updatedAt = world.now();
      await announce({ type: "pushed", repo, actor: repo.owner, branch, commit });
      return commit;
    },
    async openIssue(by, { title, body, labels = [] }) {
      const actor = userOf(by);
      const labelEvents = labels.map((label) => ({
        id: world.nextId(),
        label,
        isAdded: true,
        actor,
        at: world.now(),
      }));
      const number = habits.nextNumber(repo, "issue");
      const thread = world.addThread(repo, {
        kind: "issue",
        number,
        title,
        body,
        author: actor,
        labels,
        labelEvents,
      });
      await announce({ type: "opened", repo, actor, thread });
      return number;
    },
    label: (by, issue, label) => setLabel(by, issue, label, true),
    unlabel: (by, issue, label) => setLabel(by, issue, label, false),
    comment(by, where, text) {
      const thread = threadOf(where);
      const note = world.note(userOf(by), text);
      thread.notes.push(note);
      return announce({ type: "commented", repo, actor: note.author, thread, note });
    },
    comments: async (where) =>
      threadOf(where).notes.map(({ author, text }) => ({ author: author.login, text })),
    review(by, number, { state, body, comments = [] }) {
      const actor = userOf(by);
      const thread = pullOf(number);
      const lineNotes = comments.map(({ path, line, side = "new", text }) => {
        const note = { ...world.note(actor, text), path, line, side };
        world.advance(NOTE_GAP_MS);
        return note;
      });
      const review = { ...world.note(actor, body), state, comments: lineNotes };
      // GitLab writes the verdict as one more note, which takes this id.
      world.nextId();
      thread.reviews.push(review);
      return announce({ type: "reviewed", repo, actor, thread, review });
    },
    setStatuses(commit, statuses) {
      const [branch] = must(
        [...repo.branches].find(([, commits]) => commits.includes(commit)),
        `commit ${commit}`,
      );
      const run = {
        id: world.nextId(),
        commit,
        branch,
        jobs: statuses.map((status) => ({ ...status, id: world.nextId() })),
      };
      repo.runs = [...repo.runs.filter((old) => old.commit !== commit), run];
      return announce({ type: "ran", repo, actor: repo.owner, run });
    },
    pullRequests: async () =>
      pullRequestsOf(repo).map((pull) => {
        const { number, title, body, branch, base, state } = pull;
        return { number, title, body, branch, base, state, draft: habits.isDraft(pull) };
      }),
    async retitle(number, title) {
      Object.assign(pullOf(number), { title, updatedAt: world.now() });
    },
    close: (number) => end(number, "closed"),
    reopen(number) {
      const thread = Object.assign(pullOf(number), { state: "open" });
      return announce({ type: "reopened", repo, actor: repo.owner, thread });
    },
    merge: (number) => end(number, "merged"),
    async addWebhook(url, secret) {
      repo.webhooks.push({ url, secret });
    },
  };
}
