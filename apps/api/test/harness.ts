import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import {
  type ApprovalRequest,
  type NewEvent,
  NO_USAGE,
  type Problem,
  type Repo,
  type Role,
  type Task,
} from "@nightjar/protocol";
import { type Lease, openStore, type Store } from "@nightjar/store";
import { createTestDatabase } from "@nightjar/testing/database";
import { hashPassword } from "better-auth/crypto";
import { pino } from "pino";
import { type ApiOptions, type RunningApi, startApi } from "../src/index.ts";

export const TOKEN = "an-admin-token-for-these-tests";
export const BEARER = { authorization: `Bearer ${TOKEN}` };
export const ADMIN = { name: "Admin", email: "admin@example.test", password: "a long enough password" };
export const MODEL = "anthropic/test-model";

export type Headers = Record<string, string>;

export interface Answer<Body> {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
  body: Body;
}

export interface NodeOptions {
  settings?: Partial<ApiOptions["settings"]>;
  databaseUrl?: string;
  redisUrl?: string;
  secretKey?: string;
  webDir?: string;
}

/** One API with a store of its own, as in a process of its own. */
export interface ApiNode extends RunningApi {
  store: Store;
  logLines: string[];
  /** A path without a leading slash is under /api/v1. A string or buffer is sent as it is. */
  call<Body = Problem>(route: string, body?: unknown, headers?: Headers): Promise<Answer<Body>>;
}

export interface Installation extends AsyncDisposable {
  databaseUrl: string;
  addApi(options?: NodeOptions): Promise<ApiNode>;
}

/** Not fetch, which would not send a Host header of our choosing or a path that is not normalised. */
async function call<Body>(url: string, route: string, body: unknown, given: Headers): Promise<Answer<Body>> {
  const [method, path = ""] = route.split(" ");
  const payload = typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body;
  const headers = { ...(body !== undefined && { "content-type": "application/json" }), ...given };
  const options = { method, headers, path: path.startsWith("/") ? path : `/api/v1/${path}` };
  const [response] = await once(httpRequest(url, options).end(payload), "response");
  const bytes = await buffer(response);
  const text = bytes.toString();
  const isJson = /[/+]json(;|$)/.test(response.headers["content-type"] ?? "") && text !== "";
  return {
    status: response.statusCode,
    headers: response.headers,
    bytes,
    text,
    body: isJson ? JSON.parse(text) : undefined,
  };
}

export async function createInstallation(defaults: NodeOptions = {}): Promise<Installation> {
  const stack = new AsyncDisposableStack();
  const database = stack.adopt(await createTestDatabase(), (made) => made.drop());

  async function addApi(own: NodeOptions = {}): Promise<ApiNode> {
    const {
      databaseUrl = database.url,
      redisUrl = null,
      secretKey = "k".repeat(43),
      ...options
    } = { ...defaults, ...own };
    const logLines: string[] = [];
    const logger = pino({ level: "trace" }, { write: (line) => void logLines.push(line) });
    const store = stack.adopt(await openStore({ databaseUrl, redisUrl, secretKey, logger }), (opened) =>
      opened.close(),
    );
    const settings = {
      version: "1.2.3",
      host: "127.0.0.1",
      port: 0,
      publicUrl: null,
      adminToken: TOKEN,
      localRepoFolders: [],
      ...options.settings,
    };
    const api = stack.adopt(await startApi({ settings, store, logger, webDir: options.webDir }), (started) =>
      started.stop(),
    );
    return {
      ...api,
      store,
      logLines,
      call: (route, body, headers = BEARER) => call(api.url, route, body, headers),
    };
  }
  return { databaseUrl: database.url, addApi, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

export function sessionFrom(api: ApiNode, { headers }: Answer<unknown>): { cookie: string; origin: string } {
  return {
    cookie: (headers["set-cookie"] ?? []).map((cookie) => cookie.split(";")[0]).join("; "),
    origin: api.url,
  };
}

export function linkToken({ firstAdminLink }: RunningApi): string {
  return firstAdminLink?.split("#token=")[1] ?? "";
}

/** Writes the account directly. Its team is by default the first. */
export async function signInAs(
  api: ApiNode,
  role: Role,
  teamId?: string,
): Promise<{ cookie: string; origin: string }> {
  const id = randomUUID();
  const email = `${id}@example.test`;
  const account = {
    id,
    accountId: id,
    providerId: "credential",
    password: await hashPassword(ADMIN.password),
  };
  const { db } = api.store;
  const team = await db.team.findFirstOrThrow({ where: { id: teamId }, orderBy: { id: "asc" } });
  const standing = role === "admin" ? { role } : { teams: { create: { teamId: team.id, role } } };
  await db.user.create({ data: { id, name: role, email, ...standing, accounts: { create: account } } });
  return sessionFrom(api, await api.call("POST auth/sign-in", { email, password: ADMIN.password }, {}));
}

export async function addRepo({ store }: ApiNode): Promise<Repo> {
  if ((await store.models.list()).length === 0) await store.models.create({ name: MODEL });
  return store.repos.create({ name: "shop", url: "https://git.example.test/team/shop.git" });
}

export async function addTask(api: ApiNode): Promise<Task> {
  return (await api.call<Task>("POST tasks", { repoId: (await addRepo(api)).id, prompt: "Fix the cart" }))
    .body;
}

/** The lease stands where a worker would. The task then has four events. */
export async function runTask(api: ApiNode): Promise<{ task: Task; lease: Lease }> {
  const task = await addTask(api);
  const lease = await api.store.acquireLease(task.id, 600_000);
  if (!lease) throw new Error("The task was not queued.");
  return { task, lease };
}

export function notices(count: number, message = "Working"): NewEvent[] {
  return Array.from({ length: count }, () => ({ type: "notice", data: { level: "info", message } }));
}

export const FINISHED: NewEvent = { type: "status.changed", data: { status: "finished", reason: null } };

/** A model's reply, and the result of each of its calls. */
export function step(callIds: string[] = [], usd = 0.25): NewEvent[] {
  const blocks = callIds.map((callId) => ({ type: "toolCall" as const, callId, name: "Bash", input: "{}" }));
  const usage = { ...NO_USAGE, inputTokens: 100, cacheReadTokens: 400, outputTokens: 10, usd };
  return [
    {
      type: "model.replied",
      data: { model: MODEL, readSeq: 0, blocks, stopReason: "end", usage, durationMs: 1 },
    },
    ...callIds.map(
      (callId): NewEvent => ({
        type: "tool.finished",
        data: { callId, name: "Bash", outcome: "ok", text: "done", durationMs: 1 },
      }),
    ),
  ];
}

export const COMMAND: ApprovalRequest = {
  kind: "tool",
  callId: "call",
  tool: "Bash",
  input: '{"z": 1,  "command": "make \\u0000"}',
  preview: { kind: "command", command: "make \0", cwd: "/workspace" },
  reason: "The mode asks.",
  rules: ["Bash(make:*)"],
};

export async function parkOn(
  api: ApiNode,
  request: ApprovalRequest,
): Promise<{ task: Task; approvalId: string }> {
  const { task, lease } = await runTask(api);
  const approvalId = randomUUID();
  const deadline = new Date(Date.now() + 3_600_000).toISOString();
  await lease.release(
    [
      { type: "approval.requested", data: { approvalId, request, deadline } },
      {
        type: "status.changed",
        data: { status: "waiting", reason: { code: "approval", message: "Waiting." } },
      },
    ],
    task.lastSeq,
  );
  return { task, approvalId };
}

/** A refusal's status and the fields that it names. Fails unless it is a problem document. */
export function refusal({ status, headers, body, text }: Answer<unknown>): (number | string)[] {
  const problem = body as Problem;
  if (
    !headers["content-type"]?.startsWith("application/problem+json") ||
    problem.status !== status ||
    !problem.detail
  ) {
    throw new Error(`Not a problem document: ${status} ${text.slice(0, 300)}`);
  }
  return [status, ...(problem.errors ?? []).map(({ field }) => field)];
}

export interface Operation {
  route: string;
  operationId: string;
  summary?: string;
  security?: [];
  parameters?: { name: string }[];
  requestBody?: { content: object };
  responses: object;
}

export async function readOperations(api: ApiNode): Promise<Operation[]> {
  const { body } = await api.call<{ paths: Record<string, Record<string, Operation>> }>("GET openapi.json");
  return Object.entries(body.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      route: `${method.toUpperCase()} ${path}`,
    })),
  );
}

/** Every row of our tables as text, but for those that signing in touches. */
export async function storedRows({ store: { db } }: ApiNode): Promise<string> {
  const rows = await db.$queryRaw<{ xml: string }[]>`
    SELECT query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', tablename), false, false, '')::text AS xml
    FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'sessions' ORDER BY tablename`;
  return rows.map(({ xml }) => xml).join("");
}

export async function metric(api: ApiNode, series: string): Promise<number> {
  const lines = (await api.call("GET /metrics")).text.split("\n");
  return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length));
}

export const WORKER = {
  id: "w",
  hostname: "box",
  sandbox: "bubblewrap",
  concurrency: 4,
  running: 1,
  caveats: [],
  registries: [],
};
