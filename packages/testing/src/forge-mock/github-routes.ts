import * as view from "./github-views.ts";
import { type Call, type Reply, type Routes, visibleRepo } from "./server.ts";
import {
  canWrite,
  findThread,
  hasOpenPullRequest,
  isSince,
  pullRequestsOf,
  type Repo,
  type Thread,
  type World,
} from "./world.ts";

const MAX_BODY_CHARS = 65_536;

export const NO_DRAFTS = "Draft pull requests are not supported in this repository.";
export const NOT_FOUND: Reply = { status: 404, body: { message: "Not Found" } };

export interface GitHubPlan {
  /** False on a plan without drafts. */
  hasDrafts: boolean;
  /** False as for a fine-grained token. */
  canReadChecks: boolean;
}

function refuse(message: string): Reply {
  return {
    status: 422,
    body: { message: "Validation Failed", errors: [{ resource: "PullRequest", code: "custom", message }] },
  };
}

function isTooLong({ body }: Call): boolean {
  return String(body.body).length > MAX_BODY_CHARS;
}

export function nextNumber(repo: Repo): number {
  return repo.threads.length + 1;
}

type RepoHandler = (call: Call, repo: Repo) => Reply | Promise<Reply>;
type RepoRoutes = Record<string, RepoHandler>;

function inThread(handle: (call: Call, repo: Repo, thread: Thread) => Reply | Promise<Reply>): RepoHandler {
  return (call, repo) => {
    const { pull, issue } = call.params;
    const thread = findThread(repo, "pullRequest", pull ?? issue) ?? findThread(repo, "issue", issue);
    return thread ? handle(call, repo, thread) : NOT_FOUND;
  };
}

function listed({ query }: Call, threads: Thread[]): Thread[] {
  const found = threads.filter(({ state }) => query.get("state") === "all" || state === "open").toReversed();
  return query.get("sort") === "updated"
    ? found.sort((one, other) => other.updatedAt.localeCompare(one.updatedAt))
    : found;
}

function pullRoutes(world: World, plan: GitHubPlan): RepoRoutes {
  return {
    "GET /pulls": (call, repo) => {
      const head = call.query.get("head");
      const pulls = pullRequestsOf(repo).filter(
        (pull) => !head || (!pull.isFromFork && head === `${repo.owner.login}:${pull.branch}`),
      );
      return call.page(listed(call, pulls).map((pull) => view.pull(world.url, repo, pull)));
    },
    "POST /pulls": (call, repo) => {
      const {
        head: branch,
        base,
        title,
        body,
        draft = false,
      } = call.body as Record<"head" | "base" | "title" | "body", string> & { draft?: boolean };
      if (!repo.branches.has(branch)) return refuse("head is invalid");
      if (hasOpenPullRequest(repo, branch))
        return refuse(`A pull request already exists for ${repo.owner.login}:${branch}.`);
      if (draft && !plan.hasDrafts) return refuse(NO_DRAFTS);
      if (isTooLong(call)) return refuse("body is too long");
      const fields = { number: nextNumber(repo), title, body, author: call.user, branch, base, draft };
      return {
        status: 201,
        body: view.pull(world.url, repo, world.addThread(repo, { kind: "pullRequest", ...fields })),
      };
    },
    "GET /pulls/{pull}": inThread((_call, repo, pull) => ({ body: view.pull(world.url, repo, pull) })),
    "PATCH /pulls/{pull}": inThread((call, repo, pull) => {
      if (isTooLong(call)) return refuse("body is too long");
      return { body: view.pull(world.url, repo, Object.assign(pull, call.body, { updatedAt: world.now() })) };
    }),
    "GET /pulls/{pull}/reviews": inThread(({ page }, repo, pull) =>
      page(pull.reviews.map((review) => view.review(world.url, repo, pull, review))),
    ),
    "GET /pulls/{pull}/comments": inThread(({ page }, _repo, { reviews }) =>
      page(reviews.flatMap((review) => review.comments.map((note) => view.lineComment(review, note)))),
    ),
  };
}

function issueRoutes(world: World): RepoRoutes {
  const notesOf = (repo: Repo) =>
    repo.threads.flatMap((thread) => thread.notes.map((note) => ({ thread, note })));
  return {
    "GET /issues": (call, repo) => {
      const changed = repo.threads.filter(({ updatedAt }) => isSince(updatedAt, call.query.get("since")));
      return call.page(listed(call, changed).map((thread) => view.issue(world.url, repo, thread)));
    },
    "GET /issues/comments": ({ page, query }, repo) =>
      page(
        notesOf(repo)
          .filter(({ note }) => isSince(note.at, query.get("since")))
          .map(({ thread, note }) => view.comment(world.url, repo, thread, note)),
      ),
    "PATCH /issues/comments/{id}": ({ params, body }, repo) => {
      const found = notesOf(repo).find(({ note }) => note.id === Number(params.id));
      if (!found) return NOT_FOUND;
      found.note.text = String(body.body);
      return { body: view.comment(world.url, repo, found.thread, found.note) };
    },
    "GET /issues/{issue}": inThread((_call, repo, thread) => ({ body: view.issue(world.url, repo, thread) })),
    "GET /issues/{issue}/events": inThread(({ page }, _repo, { labelEvents }) =>
      page(
        labelEvents.map(({ id, isAdded, label, actor, at }) => ({
          id,
          event: isAdded ? "labeled" : "unlabeled",
          label: { name: label },
          actor: view.user(actor),
          created_at: at,
        })),
      ),
    ),
    "GET /issues/{issue}/comments": inThread(({ page }, repo, thread) =>
      page(thread.notes.map((note) => view.comment(world.url, repo, thread, note))),
    ),
    "POST /issues/{issue}/comments": inThread(async (call, repo, thread) => {
      if (isTooLong(call)) return refuse("body is too long");
      const note = world.note(call.user, String(call.body.body));
      thread.notes.push(note);
      await call.announce({ type: "commented", repo, actor: call.user, thread, note });
      return { status: 201, body: view.comment(world.url, repo, thread, note) };
    }),
  };
}

function ciRoutes(world: World, plan: GitHubPlan, logsUrl: string): RepoRoutes {
  return {
    "GET /commits/{ref}/check-runs": ({ page, params }, repo) => {
      if (!plan.canReadChecks)
        return { status: 403, body: { message: "Resource not accessible by personal access token" } };
      const runs = repo.runs
        .filter(({ commit }) => commit === params.ref)
        .flatMap((run) =>
          run.jobs.map((job) => ({
            ...view.job(world.url, repo, run, job),
            app: { slug: "github-actions" },
            check_suite: { id: run.id },
          })),
        );
      return page(runs, (check_runs) => ({ total_count: runs.length, check_runs }));
    },
    "GET /commits/{ref}/status": ({ params }) => ({
      body: { state: "pending", sha: params.ref, statuses: [] },
    }),
    "GET /actions/runs": ({ query }, repo) => ({
      body: {
        workflow_runs: repo.runs.filter(({ commit }) => commit === query.get("head_sha")).map(view.suite),
      },
    }),
    "GET /actions/runs/{id}/jobs": ({ params }, repo) => {
      const run = repo.runs.find(({ id }) => id === Number(params.id));
      return run ? { body: { jobs: run.jobs.map((job) => view.job(world.url, repo, run, job)) } } : NOT_FOUND;
    },
    "GET /actions/jobs/{id}/logs": ({ params }) => ({
      status: 302,
      headers: { location: `${logsUrl}/${params.id}` },
    }),
  };
}

export function githubRoutes(world: World, plan: GitHubPlan, logsUrl: string): Routes {
  const findUser = ({ params }: Call) => world.users.find(({ login }) => login === params.login);
  const repoRoutes: RepoRoutes = {
    "GET ": ({ user }, repo) => ({
      body: {
        ...view.repository(repo),
        permissions: { admin: user === repo.owner, push: canWrite(repo, user), pull: true },
      },
    }),
    "GET /collaborators/{login}/permission": (call, repo) => {
      const user = findUser(call);
      const permission = repo.permissions.get(user?.login ?? "") ?? (repo.isPrivate ? "none" : "read");
      return user ? { body: { permission, role_name: permission } } : NOT_FOUND;
    },
    ...pullRoutes(world, plan),
    ...issueRoutes(world),
    ...ciRoutes(world, plan, logsUrl),
  };

  const routes: Routes = {
    "GET /user": ({ user }) => ({ body: view.user(user) }),
    "GET /users/{login}": (call) => {
      const user = findUser(call);
      return user
        ? { body: { ...view.user(user), name: user.name || null, html_url: `${world.url}/${user.login}` } }
        : NOT_FOUND;
    },
  };
  for (const [route, handle] of Object.entries(repoRoutes))
    routes[route.replace(" ", " /repos/{owner}/{repo}")] = (call) => {
      const repo = visibleRepo(world, `${call.params.owner}/${call.params.repo}`, call.user);
      return repo ? handle(call, repo) : NOT_FOUND;
    };
  return routes;
}
