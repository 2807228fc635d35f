import * as view from "./gitlab-views.ts";
import { type Call, type Reply, type Routes, visibleRepo } from "./server.ts";
import {
  findThread,
  hasOpenPullRequest,
  isSince,
  type Repo,
  type Thread,
  type User,
  type World,
} from "./world.ts";

const MAX_BODY_BYTES = 1_000_000;
const ACCESS_LEVELS = { read: 20, write: 30, admin: 50 };
const NOT_FOUND: Reply = { status: 404, body: { message: "404 Not found" } };
const TOO_LONG: Reply = { status: 400, body: { message: { description: ["is too long"] } } };

type Answer = Reply | Promise<Reply>;
type ProjectRoutes = Record<string, (call: Call, repo: Repo) => Answer>;

export function nextNumber(repo: Repo, kind: Thread["kind"]): number {
  return repo.threads.filter((thread) => thread.kind === kind).length + 1;
}

function inThread(
  kind: Thread["kind"],
  handle: (call: Call, repo: Repo, thread: Thread) => Answer,
): ProjectRoutes[string] {
  return (call, repo) => {
    const thread = findThread(repo, kind, call.params.iid);
    return thread ? handle(call, repo, thread) : NOT_FOUND;
  };
}

function listed({ query }: Call, repo: Repo, kind: Thread["kind"]): Thread[] {
  return repo.threads
    .filter((thread) => thread.kind === kind && isSince(thread.updatedAt, query.get("updated_after")))
    .filter(({ state }) => query.get("state") !== "opened" || state === "open")
    .filter(({ branch }) => branch === (query.get("source_branch") ?? branch))
    .toReversed();
}

function noteRoutes(world: World, kind: Thread["kind"], path: string): ProjectRoutes {
  return {
    [`GET ${path}`]: inThread(kind, ({ page, query }, _repo, { notes, reviews }) => {
      const all = [...notes.map(view.note), ...reviews.flatMap(view.reviewNotes)].sort(
        (one, other) => one.id - other.id,
      );
      return page(query.get("sort") === "asc" ? all : all.reverse());
    }),
    [`POST ${path}`]: inThread(kind, async ({ user, body, announce }, repo, thread) => {
      const note = world.note(user, String(body.body));
      thread.notes.push(note);
      await announce({ type: "commented", repo, actor: user, thread, note });
      return { status: 201, body: view.note(note) };
    }),
    [`PUT ${path}/{id}`]: inThread(kind, ({ params, body }, _repo, { notes }) => {
      const note = notes.find(({ id }) => id === Number(params.id));
      return note ? { body: view.note(Object.assign(note, { text: String(body.body) })) } : NOT_FOUND;
    }),
  };
}

function mergeRequestRoutes(world: World): ProjectRoutes {
  const fieldsOf = (call: Call) =>
    call.body as Record<"source_branch" | "target_branch" | "title" | "description", string>;
  return {
    "GET /merge_requests": (call, repo) =>
      call.page(listed(call, repo, "pullRequest").map((one) => view.mergeRequest(world.url, repo, one))),
    "POST /merge_requests": (call, repo) => {
      const { source_branch: branch, target_branch: base, title, description: body } = fieldsOf(call);
      if (!repo.branches.has(branch))
        return { status: 400, body: { message: { source_branch: ["does not exist"] } } };
      if (hasOpenPullRequest(repo, branch))
        return {
          status: 409,
          body: { message: ["Another open merge request already exists for this source branch: !1"] },
        };
      if (Buffer.byteLength(body) > MAX_BODY_BYTES) return TOO_LONG;
      const fields = {
        number: nextNumber(repo, "pullRequest"),
        title,
        body,
        author: call.user,
        branch,
        base,
      };
      return {
        status: 201,
        body: view.mergeRequest(world.url, repo, world.addThread(repo, { kind: "pullRequest", ...fields })),
      };
    },
    "GET /merge_requests/{iid}": inThread("pullRequest", (_call, repo, thread) => {
      const order = repo.branches.get(thread.branch) ?? [];
      const run = order.map((commit) => repo.runs.find((one) => one.commit === commit)).findLast(Boolean);
      return {
        body: {
          ...view.mergeRequest(world.url, repo, thread),
          head_pipeline: run ? view.pipeline(world.url, repo, run) : null,
        },
      };
    }),
    "PUT /merge_requests/{iid}": inThread("pullRequest", (call, repo, thread) => {
      const { title, description: body } = fieldsOf(call);
      if (Buffer.byteLength(body) > MAX_BODY_BYTES) return TOO_LONG;
      return {
        body: view.mergeRequest(
          world.url,
          repo,
          Object.assign(thread, { title, body, updatedAt: world.now() }),
        ),
      };
    }),
    ...noteRoutes(world, "pullRequest", "/merge_requests/{iid}/notes"),
  };
}

function issueRoutes(world: World): ProjectRoutes {
  return {
    "GET /issues": (call, repo) =>
      call.page(listed(call, repo, "issue").map((one) => view.issue(world.url, repo, one))),
    "GET /issues/{iid}": inThread("issue", (_call, repo, thread) => ({
      body: view.issue(world.url, repo, thread),
    })),
    "GET /issues/{iid}/resource_label_events": inThread("issue", ({ page }, _repo, { labelEvents }) =>
      page(
        labelEvents.map(({ id, isAdded, label, actor, at }) => ({
          id,
          action: isAdded ? "add" : "remove",
          label: { name: label },
          user: view.user(actor),
          created_at: at,
        })),
      ),
    ),
    ...noteRoutes(world, "issue", "/issues/{iid}/notes"),
  };
}

function ciRoutes(world: World): ProjectRoutes {
  return {
    "GET /pipelines/{id}/jobs": ({ page, params }, { runs, path }) => {
      const jobs = (runs.find(({ id }) => id === Number(params.id))?.jobs ?? []).map(
        ({ id, name, state }) => ({
          id,
          name,
          status: view.STATUSES[state],
          allow_failure: false,
          web_url: `${world.url}/${path}/-/jobs/${id}`,
        }),
      );
      return page(jobs);
    },
    "GET /jobs/{id}/trace": ({ params }, { runs }) => {
      const job = runs.flatMap(({ jobs }) => jobs).find(({ id }) => id === Number(params.id));
      return job
        ? {
            body: `${"Installing\n".repeat(20_000)}\u001b[31m${job.description}\nsection_end:1:step_script\r\u001b[0K\n`,
          }
        : NOT_FOUND;
    },
    "GET /repository/commits/{sha}": ({ params }, { branches }) => {
      const commits = [...branches.values()].find((all) => all.includes(params.sha ?? ""));
      return commits
        ? {
            body: {
              id: params.sha,
              parent_ids: commits.slice(0, commits.indexOf(params.sha ?? "")).slice(-1),
            },
          }
        : NOT_FOUND;
    },
  };
}

export function gitlabRoutes(world: World): Routes {
  const profile = (user: User): object => ({
    ...view.user(user),
    state: "active",
    web_url: `${world.url}/${user.login}`,
  });
  const projectRoutes: ProjectRoutes = {
    "GET ": (_call, { id, path }) => ({
      body: { id, path_with_namespace: path, archived: false, merge_requests_access_level: "enabled" },
    }),
    "GET /members/all/{id}": ({ params }, repo) => {
      const user = world.users.find(({ id }) => id === Number(params.id));
      const permission = repo.permissions.get(user?.login ?? "");
      return user && permission
        ? { body: { ...profile(user), access_level: ACCESS_LEVELS[permission] } }
        : NOT_FOUND;
    },
    ...mergeRequestRoutes(world),
    ...issueRoutes(world),
    ...ciRoutes(world),
  };

  const routes: Routes = {
    "GET /user": ({ user }) => ({ body: profile(user) }),
    "GET /users": ({ page, query }) =>
      page(world.users.filter(({ login }) => login === (query.get("username") ?? login)).map(profile)),
  };
  for (const [route, handle] of Object.entries(projectRoutes))
    routes[route.replace(" ", " /projects/{project}")] = (call) => {
      const repo = visibleRepo(world, call.params.project, call.user);
      return repo ? handle(call, repo) : NOT_FOUND;
    };
  return routes;
}
