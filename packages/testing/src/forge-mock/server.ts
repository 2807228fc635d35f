import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { ForgeRig } from "../forge-rig.ts";
import { type Habits, type MockRepo, rigRepo } from "./rig-repo.ts";
import type { Spec } from "./spec.ts";
import type { Change, Repo, User, World } from "./world.ts";

/** The time that passes after each change. */
const PAUSE_MS = 10_000;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** A string is sent as plain text, and all else as JSON. */
  body?: unknown;
}

export interface Call {
  user: User;
  params: Record<string, string | undefined>;
  query: URLSearchParams;
  body: Record<string, unknown>;
  announce(change: Change): Promise<void>;
  /** One page of a list, with the headers that lead to the next. */
  page<T>(items: T[], wrap?: (items: T[]) => unknown): Reply;
}

export type Routes = Record<string, (call: Call) => Reply | Promise<Reply>>;

export interface Webhook {
  /** As the spec names it. */
  name: string;
  event: string;
  payload: object;
}

export interface Dialect extends Habits {
  apiPath: string;
  spec: Spec;
  routes: Routes;
  /** Serves what the REST spec does not describe. */
  beside?(request: IncomingMessage, body: unknown): Promise<Reply> | undefined;
  authenticate(token: string, route: string): User | undefined;
  unauthorised: Reply;
  webhooks(change: Change): Webhook[];
  webhookHeaders(event: string, secret: string, body: string): Record<string, string>;
}

export interface MockForge extends ForgeRig<MockRepo> {
  url: string;
  /** The route of each request so far, such as `GET /user`. */
  requests: string[];
  /** Each way in which a request, reply or webhook broke the spec. `stop` throws unless it is empty. */
  violations: string[];
  /** Answers the next request for a route. The reply is held to the spec too. */
  replyOnce(route: string, reply: Reply): void;
  /** The most items on a page, whatever is asked for. */
  maxPageSize: number;
  /** Moves the forge's clock, which otherwise gains ten seconds with each change. */
  advance(ms: number): void;
}

export function tokenOf({ headers }: IncomingMessage): string {
  return /^(?:token|bearer) (.+)/i.exec(headers.authorization ?? "")?.[1] ?? "";
}

export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function pageOf<T>(url: URL, maxSize: number, items: T[], wrap: (items: T[]) => unknown): Reply {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 20), maxSize);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(page + 1));
  const headers = { link: `<${next}>; rel="next"`, "x-next-page": String(page + 1) };
  return {
    body: wrap(items.slice((page - 1) * size, page * size)),
    headers: page * size < items.length ? headers : {},
  };
}

export async function startMock(world: World, dialect: Dialect): Promise<MockForge> {
  const { spec, apiPath } = dialect;
  const overrides = new Map<string, Reply>();
  const routes = Object.entries(dialect.routes).map(([route, handle]) => {
    const pattern = route.replace(" ", ` ${apiPath}`).replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
    return { route, handle, pattern: new RegExp(`^${pattern}$`) };
  });

  const announce = async (change: Change): Promise<void> => {
    if ("thread" in change) change.thread.updatedAt = world.now();
    world.advance(PAUSE_MS);
    for (const { url, secret } of change.repo.webhooks)
      for (const { name, event, payload } of dialect.webhooks(change)) {
        const checked = spec.checkWebhook(name, payload);
        mock.violations.push(...checked.violations);
        const body = JSON.stringify(checked.body);
        const headers = {
          "content-type": "application/json",
          ...dialect.webhookHeaders(event, secret, body),
        };
        await (await fetch(url, { method: "POST", headers, body })).arrayBuffer();
      }
  };

  const answer = async (request: IncomingMessage): Promise<Reply> => {
    const url = new URL(request.url ?? "/", world.url);
    const body = JSON.parse((await text(request)) || "null");
    const line = `${request.method} ${url.pathname}`;
    const match = routes.find(({ pattern }) => pattern.test(line));
    mock.requests.push(match?.route ?? line);
    if (!match)
      return (
        dialect.beside?.(request, body) ?? Promise.reject(new Error(`${line} is not a route of the mock`))
      );

    const { route, handle, pattern } = match;
    const broken = spec.checkRequest(route, url.searchParams, body);
    if (broken.length > 0) throw new Error(broken.join("\n"));
    const groups = Object.entries(pattern.exec(line)?.groups ?? {});
    const params = Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)]));
    const page: Call["page"] = (items, wrap = (all) => all) => pageOf(url, mock.maxPageSize, items, wrap);
    const user = dialect.authenticate(tokenOf(request), route);
    const override = overrides.get(route);
    overrides.delete(route);
    const reply =
      override ??
      (user
        ? await handle({ user, params, query: url.searchParams, body, announce, page })
        : dialect.unauthorised);
    const checked = spec.checkReply(route, reply.status ?? 200, reply.body);
    mock.violations.push(...checked.violations);
    return { ...reply, body: checked.body };
  };

  const server = createServer(async (request, response) => {
    const {
      status = 200,
      headers,
      body = "",
    } = await answer(request).catch((error: Error): Reply => {
      mock.violations.push(error.message);
      return { status: 400, body: { message: error.message } };
    });
    const isText = typeof body === "string";
    const date = new Date(world.now()).toUTCString();
    response.writeHead(status, {
      date,
      "content-type": isText ? "text/plain" : "application/json",
      ...headers,
    });
    response.end(isText ? body : JSON.stringify(body));
  });
  world.url = await listen(server);

  const mock: MockForge = {
    url: world.url,
    apiUrl: world.url + apiPath,
    requests: [],
    violations: [],
    maxPageSize: 100,
    replyOnce: (route, reply) => void overrides.set(route, reply),
    advance: (ms) => world.advance(ms),
    createUser: async (login, fullName) => ({ login, token: world.addToken(world.addUser(login, fullName)) }),
    async createRepo({ token }, name, files, options) {
      const owner = world.tokens.get(token);
      if (!owner) throw new Error("The owner is not a user of this mock.");
      const repo: Repo = {
        id: world.nextId(),
        path: `${owner.login}/${name}`,
        owner,
        isPrivate: options?.private ?? false,
        permissions: new Map([[owner.login, "admin"]]),
        branches: new Map(),
        threads: [],
        runs: [],
        webhooks: [],
      };
      world.repos.push(repo);
      const handle = rigRepo(world, repo, dialect, announce);
      await handle.commit("main", files);
      return handle;
    },
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
      if (mock.violations.length > 0)
        throw new Error(`The spec was broken:\n${[...new Set(mock.violations)].join("\n")}`);
    },
  };
  return mock;
}

/** The repo at a path, if the user may see it. */
export function visibleRepo(world: World, path: string | undefined, { login }: User): Repo | undefined {
  return world.repos.find((repo) => repo.path === path && (!repo.isPrivate || repo.permissions.has(login)));
}
