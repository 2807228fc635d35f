import {
  headOf,
  type LineNote,
  type Note,
  type Repo,
  type Review,
  type Run,
  stateOf,
  type Thread,
  type User,
} from "./world.ts";

// GitLab's JSON, as far as it means something here.

export const STATUSES = { pending: "running", success: "success", failure: "failed" };
const VERDICTS = {
  approved: "approved this merge request",
  changesRequested: "requested changes",
  commented: null,
};

export interface NoteView {
  id: number;
  body: string;
  author: object;
  created_at: string;
  system: boolean;
  type?: string;
  position?: object;
}

export function isDraft({ title }: Thread): boolean {
  return /^(Draft:|\[Draft\]|\(Draft\))/i.test(title);
}

export function threadUrl(site: string, repo: Repo, { kind, number }: Thread): string {
  return `${site}/${repo.path}/-/${kind === "issue" ? "issues" : "merge_requests"}/${number}`;
}

export function user({ id, login, name }: User): object {
  return { id, username: login, name: name || login };
}

function threadFields(site: string, repo: Repo, thread: Thread): object {
  const { id, number, title, body, author, state, labels, createdAt, updatedAt } = thread;
  return {
    id,
    iid: number,
    title,
    description: body || null,
    author: user(author),
    state: state === "open" ? "opened" : state,
    labels,
    web_url: threadUrl(site, repo, thread),
    created_at: createdAt,
    updated_at: updatedAt,
  };
}

export function issue(site: string, repo: Repo, thread: Thread): object {
  return { ...threadFields(site, repo, thread), confidential: thread.isConfidential };
}

export function mergeRequest(site: string, repo: Repo, thread: Thread): object {
  return {
    ...threadFields(site, repo, thread),
    draft: isDraft(thread),
    source_branch: thread.branch,
    target_branch: thread.base,
    source_project_id: thread.isFromFork ? -repo.id : repo.id,
    target_project_id: repo.id,
    sha: headOf(repo, thread.branch),
  };
}

export function pipeline(site: string, repo: Repo, run: Run): object {
  const web_url = `${site}/${repo.path}/-/pipelines/${run.id}`;
  return { id: run.id, sha: run.commit, ref: run.branch, status: STATUSES[stateOf(run)], web_url };
}

export function note({ id, text, author, at }: Note): NoteView {
  return { id, body: text, author: user(author), created_at: at, system: false };
}

function lineNote(line: LineNote): NoteView {
  const lines = { old_line: null, new_line: null, [`${line.side}_line`]: line.line };
  return {
    ...note(line),
    type: "DiffNote",
    position: { position_type: "text", old_path: line.path, new_path: line.path, ...lines },
  };
}

/** In the order in which GitLab writes them. */
export function reviewNotes(review: Review): NoteView[] {
  const verdict = VERDICTS[review.state];
  return [
    ...review.comments.map(lineNote),
    ...(review.text ? [note(review)] : []),
    ...(verdict ? [{ ...note(review), id: review.id + 1, body: verdict, system: true }] : []),
  ];
}
