import { setTimeout as sleep } from "node:timers/promises";
import type { RigPullRequest, RigRepo, RigUser } from "./forge-rig.ts";

export type GiteaCall = <T = unknown>(by: RigUser, method: string, path: string, body?: object) => Promise<T>;

export interface GiteaRepo extends RigRepo {
  readFile(ref: string, path: string): Promise<string>;
  /** Newest first. */
  commits(branch: string): Promise<{ id: string; message: string }[]>;
}

interface GiteaPull {
  number: number;
  title: string;
  body: string;
  state: "open" | "closed";
  merged: boolean;
  draft: boolean;
  head: { label: string };
  base: { label: string };
}

const REVIEW_EVENTS = { approved: "APPROVED", changesRequested: "REQUEST_CHANGES", commented: "COMMENT" };
const WEBHOOK_EVENTS = ["push", "issues", "issue_comment", "pull_request", "status"];
const MERGE_ATTEMPTS = 600;

function toPullRequest({ number, title, body, state, merged, draft, head, base }: GiteaPull): RigPullRequest {
  return {
    number,
    title,
    body,
    draft,
    branch: head.label,
    base: base.label,
    state: merged ? "merged" : state,
  };
}

export async function createGiteaRepo(
  call: GiteaCall,
  owner: RigUser,
  name: string,
  firstFiles: Record<string, string>,
  isPrivate: boolean,
): Promise<GiteaRepo> {
  const options = { name, private: isPrivate, default_branch: "main" };
  const created = await call<{ clone_url: string }>(owner, "POST", "/user/repos", options);
  const path = `${owner.login}/${name}`;
  const api = <T>(method: string, rest: string, body?: object, by: RigUser = owner): Promise<T> =>
    call<T>(by, method, `/repos/${path}${rest}`, body);
  const contents = (ref: string, file: string): Promise<{ sha: string; content: string }> =>
    api("GET", `/contents/${file}?ref=${encodeURIComponent(ref)}`);

  const labelId = async (label: string): Promise<number> => {
    const known = (await api<{ id: number; name: string }[]>("GET", "/labels")).find(
      ({ name }) => name === label,
    );
    return (known ?? (await api<{ id: number }>("POST", "/labels", { name: label, color: "#336699" }))).id;
  };

  const commit: RigRepo["commit"] = async (branch, contentByPath, message = "Change files") => {
    const from = await api("GET", `/branches/${branch}`).then(
      () => branch,
      () => "main",
    );
    const files = await Promise.all(
      Object.entries(contentByPath).map(async ([path, content]) => {
        const sha = (await contents(from, path).catch(() => null))?.sha;
        return {
          path,
          sha,
          operation: sha ? "update" : "create",
          content: Buffer.from(content).toString("base64"),
        };
      }),
    );
    const change = { branch: from, new_branch: branch, message, files };
    return (await api<{ commit: { sha: string } }>("POST", "/contents", change)).commit.sha;
  };
  if (Object.keys(firstFiles).length > 0) await commit("main", firstFiles, "Start");

  return {
    path,
    url: created.clone_url,
    commit,
    addCollaborator: (user, permission) => api("PUT", `/collaborators/${user.login}`, { permission }),
    readFile: async (ref, file) => Buffer.from((await contents(ref, file)).content, "base64").toString(),
    async commits(branch) {
      const query = `sha=${encodeURIComponent(branch)}&stat=false&files=false&verification=false`;
      const commits = await api<{ sha: string; commit: { message: string } }[]>("GET", `/commits?${query}`);
      return commits.map(({ sha, commit }) => ({ id: sha, message: commit.message }));
    },
    async openIssue(by, { title, body, labels = [] }) {
      const issue = { title, body, labels: await Promise.all(labels.map(labelId)) };
      return (await api<{ number: number }>("POST", "/issues", issue, by)).number;
    },
    label: async (by, issue, label) =>
      api("POST", `/issues/${issue}/labels`, { labels: [await labelId(label)] }, by),
    unlabel: async (by, issue, label) =>
      api("DELETE", `/issues/${issue}/labels/${await labelId(label)}`, {}, by),
    comment: (by, { number }, body) => api("POST", `/issues/${number}/comments`, { body }, by),
    async comments({ number }) {
      const comments = await api<{ body: string; user: { login: string } }[]>(
        "GET",
        `/issues/${number}/comments`,
      );
      return comments.map(({ body, user }) => ({ author: user.login, text: body }));
    },
    review(by, number, { state, body, comments = [] }) {
      const placed = comments.map(({ path, line, side = "new", text }) => ({
        path,
        body: text,
        [`${side}_position`]: line,
      }));
      return api(
        "POST",
        `/pulls/${number}/reviews`,
        { event: REVIEW_EVENTS[state], body, comments: placed },
        by,
      );
    },
    async setStatuses(commit, statuses) {
      for (const { name, state, description } of statuses) {
        const link = `https://ci.example.test/${encodeURIComponent(name)}`;
        await api("POST", `/statuses/${commit}`, { context: name, state, description, target_url: link });
      }
    },
    pullRequests: async () =>
      (await api<GiteaPull[]>("GET", "/pulls?state=all&sort=oldest&limit=50")).map(toPullRequest),
    retitle: (number, title) => api("PATCH", `/pulls/${number}`, { title }),
    close: (number) => api("PATCH", `/pulls/${number}`, { state: "closed" }),
    reopen: (number) => api("PATCH", `/pulls/${number}`, { state: "open" }),
    async merge(number) {
      // Gitea refuses while it is still checking for conflicts in the background.
      for (let attempt = 1; ; attempt++) {
        try {
          return await api("POST", `/pulls/${number}/merge`, { Do: "merge" });
        } catch (error) {
          if (attempt === MERGE_ATTEMPTS || !String(error).includes("try again later")) throw error;
          await sleep(100);
        }
      }
    },
    addWebhook(url, secret) {
      const config = { url, secret, content_type: "json" };
      return api("POST", "/hooks", { type: "gitea", active: true, events: WEBHOOK_EVENTS, config });
    },
  };
}
