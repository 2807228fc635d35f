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

// GitHub's JSON, as far as it means something here. The spec fills in the other required fields.

const REVIEW_STATES = { approved: "APPROVED", changesRequested: "CHANGES_REQUESTED", commented: "COMMENTED" };

function time(iso: string): string {
  return iso.replace(/\.\d+Z$/, "Z");
}

function threadUrl(site: string, repo: Repo, { kind, number }: Thread): string {
  return `${site}/${repo.path}/${kind === "issue" ? "issues" : "pull"}/${number}`;
}

function threadFields(site: string, repo: Repo, thread: Thread): object {
  const { id, number, title, body, author, state, createdAt, updatedAt } = thread;
  return {
    id,
    node_id: `node-${id}`,
    number,
    title,
    body: body || null,
    user: user(author),
    state: state === "open" ? "open" : "closed",
    html_url: threadUrl(site, repo, thread),
    labels: thread.labels.map((name) => ({ name })),
    created_at: time(createdAt),
    updated_at: time(updatedAt),
  };
}

export function user({ id, login }: User): object {
  return { id, login };
}

export function repository({ id, path, owner, isPrivate }: Repo): object {
  return {
    id,
    full_name: path,
    name: path.split("/")[1],
    owner: user(owner),
    private: isPrivate,
    archived: false,
  };
}

export function issue(site: string, repo: Repo, thread: Thread): object {
  const pull_request = thread.kind === "issue" ? undefined : { html_url: threadUrl(site, repo, thread) };
  return { ...threadFields(site, repo, thread), pull_request };
}

export function pull(site: string, repo: Repo, thread: Thread): object {
  const { branch, base, draft, state, isFromFork, updatedAt } = thread;
  return {
    ...threadFields(site, repo, thread),
    draft,
    merged_at: state === "merged" ? time(updatedAt) : null,
    head: { ref: branch, sha: headOf(repo, branch), repo: { id: isFromFork ? -repo.id : repo.id } },
    base: { ref: base, sha: headOf(repo, base), repo: { id: repo.id } },
  };
}

export function comment(site: string, repo: Repo, thread: Thread, { id, text, author, at }: Note): object {
  return {
    id,
    body: text,
    user: user(author),
    html_url: `${threadUrl(site, repo, thread)}#issuecomment-${id}`,
    created_at: time(at),
  };
}

export function review(
  site: string,
  repo: Repo,
  thread: Thread,
  { id, text, author, at, state }: Review,
): { state: string; [field: string]: unknown } {
  const html_url = `${threadUrl(site, repo, thread)}#pullrequestreview-${id}`;
  return {
    id,
    body: text,
    user: user(author),
    state: REVIEW_STATES[state],
    html_url,
    submitted_at: time(at),
  };
}

export function lineComment(review: Review, { id, text, author, path, line, side }: LineNote): object {
  const place = {
    path,
    line,
    original_line: line,
    side: side === "old" ? "LEFT" : "RIGHT",
    subject_type: "line",
  };
  return { id, pull_request_review_id: review.id, body: text, user: user(author), ...place };
}

export function progress(state: Run["jobs"][number]["state"]): object {
  return state === "pending"
    ? { status: "in_progress", conclusion: null }
    : { status: "completed", conclusion: state };
}

export function suite(run: Run): object {
  return { id: run.id, head_sha: run.commit, head_branch: run.branch, ...progress(stateOf(run)) };
}

export function job(site: string, repo: Repo, run: Run, { id, name, state }: Run["jobs"][number]): object {
  return {
    id,
    name,
    head_sha: run.commit,
    html_url: `${site}/${repo.path}/actions/runs/${run.id}/job/${id}`,
    ...progress(state),
  };
}
