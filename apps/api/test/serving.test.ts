import { hash } from "node:crypto";
import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import {
  addRepo,
  addTask,
  COMMAND,
  createInstallation,
  metric,
  parkOn,
  refusal,
  runTask,
  step,
  WORKER,
} from "./harness.ts";
import { watch } from "./sockets.ts";

const SCRIPT = 'self.data = "</b> & é";';
const CHUNK = "_next/static/app-1a2b.js";
const FILES = {
  "out/index.html": `<script src="/${CHUNK}"></script><script>${SCRIPT}</script>Home`,
  "out/models.html": "Models",
  "out/404.html": "Nothing here",
  "out/tasks/_.html": "A task",
  "out/tasks/_.txt": "A task's payload",
  "out/tasks/_/__next._tree.txt": "A task's segment",
  "out/repos/_.html": "A repo",
  "out/icon.svg": "<svg/>",
  [`out/${CHUNK}`]: "export {};",
  "out/.env": "private",
  "beside.txt": "private",
};

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const { path: folder } = stack.use(await mkdtempDisposable(join(tmpdir(), "nightjar-web-")));
for (const [name, text] of Object.entries(FILES)) {
  await mkdir(dirname(join(folder, name)), { recursive: true });
  await writeFile(join(folder, name), text);
}
const installation = stack.use(await createInstallation());
const api = await installation.addApi({ webDir: join(folder, "out") });
const open = (path: string, headers = {}) => api.call(`GET ${path}`, undefined, headers);

describe("the web app's files", () => {
  test.each([
    ["/models", "Models", "text/html"],
    ["/models/?a=1", "Models", "text/html"],
    ["/tasks/0198-abcd", "A task", "text/html"],
    ["/tasks/0198-abcd.txt?_rsc=1", "A task's payload", "text/plain"],
    ["/tasks/0198-abcd/__next._tree.txt", "A task's segment", "text/plain"],
    ["/repos/0198-abcd", "A repo", "text/html"],
    ["/icon.svg", "<svg/>", "image/svg+xml"],
  ])("%s needs no sign-in, and is checked for changes on each visit", async (path, text, type) => {
    const headers = { "content-type": expect.stringContaining(type), "cache-control": "no-cache" };
    expect(await open(path)).toMatchObject({ status: 200, text, headers });
  });

  test("a hashed asset is cached for good, and answers conditional and range requests", async () => {
    const { headers } = await open(`/${CHUNK}`);
    expect(headers["content-type"]).toContain("javascript");
    expect(headers["cache-control"]).toBe("public, max-age=31536000, immutable");
    expect((await open(`/${CHUNK}`, { "if-none-match": headers.etag })).status).toBe(304);
    expect(refusal(await open(`/${CHUNK}`, { range: "bytes=999-" }))).toEqual([416]);
  });

  test.each([
    "/nothing",
    "/_next/static/gone.js",
    "/_next/static",
    "/.env",
    "/../beside.txt",
    "/%2e%2e/beside.txt",
    "/tasks/..%2f..%2fbeside.txt",
    "/..%5cbeside.txt",
    `/${"a".repeat(5000)}`,
  ])("what is not in the export gets the page for that, uncached (%#)", async (path) => {
    expect(await open(path)).toMatchObject({
      status: 404,
      text: "Nothing here",
      headers: { "cache-control": "no-cache" },
    });
  });

  test("a NUL in the path is refused", async () => {
    expect(refusal(await open("/index.html%00"))).toEqual([400, "path"]);
  });

  test("a web app that was not built says how to build it", async () => {
    const bare = await installation.addApi({ webDir: join(folder, "missing") });
    expect((await bare.call("GET /")).body).toMatchObject({
      status: 404,
      detail: expect.stringContaining("npm start"),
    });
  });
});

describe("Content-Security-Policy", () => {
  async function policyOf(path: string): Promise<Record<string, string>> {
    const directives = String((await api.call(`GET ${path}`)).headers["content-security-policy"]).split(";");
    return Object.fromEntries(directives.map((directive) => directive.split(/ (.*)/)));
  }
  const NOTHING = {
    "default-src": "'none'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
  };

  test("a page runs only its own scripts, loads nothing from elsewhere, and cannot be framed", async () => {
    expect(await policyOf("/")).toEqual({
      ...NOTHING,
      "script-src": `'self' 'sha256-${hash("sha256", SCRIPT, "base64")}'`,
      "style-src": "'self' 'unsafe-inline'",
      "worker-src": "'self'",
      "manifest-src": "'self'",
      "img-src": "'self' blob:",
      "font-src": "'self'",
      "connect-src": "'self'",
      "form-action": "'self'",
    });
    expect((await policyOf("/models"))["script-src"]).toBe("'self'");
  });

  test.each(["/icon.svg", "me", "nothing", "/healthz"])("%s may load and run nothing", async (path) => {
    expect(await policyOf(path)).toEqual(NOTHING);
  });

  test("a reply of the API is not cached or sniffed, and plain HTTP sets no HSTS", async () => {
    const { headers } = await api.call("GET me");
    expect(headers).toMatchObject({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    expect(headers).not.toHaveProperty("strict-transport-security");
  });
});

test("the service is healthy at once, and ready when it has a model and a worker", async () => {
  const problems = async () =>
    (await api.call<{ problems: string[] }>("GET /readyz", undefined, {})).body.problems;
  const [noWorker, noModel] = [expect.stringContaining("No worker"), expect.stringContaining("No model")];
  expect((await open("/healthz")).status).toBe(200);
  expect([refusal(await open("/readyz")), await problems()]).toEqual([[503], [noWorker, noModel]]);
  await addRepo(api);
  expect(await problems()).toEqual([noWorker]);
  await api.store.workers.report(WORKER);
  expect(await open("/readyz")).toMatchObject({ status: 200, body: { ok: true } });
  expect((await api.call("GET system")).body).toMatchObject({
    version: "1.2.3",
    problems: [],
    workers: [WORKER],
  });
  await api.store.db.worker.updateMany({ data: { seenAt: new Date(Date.now() - 60_000) } });
  expect(await problems()).toEqual([noWorker]);
});

test("/metrics counts tasks, spend, approvals, workers, sockets and requests, and names no id", async () => {
  const { id } = await addTask(api);
  await parkOn(api, COMMAND);
  await (await runTask(api)).lease.append([...step(), ...step()]);
  await api.store.workers.report(WORKER);
  await watch(api);
  await api.call(`GET tasks/${id}`);
  const expected = {
    ready: 1,
    database_up: 1,
    sockets: 1,
    'tasks{status="queued"}': 1,
    'tasks{status="running"}': 1,
    'tasks{status="waiting"}': 1,
    'tasks{status="failed"}': 0,
    'task_tokens{kind="input"}': 200,
    'task_tokens{kind="cacheRead"}': 800,
    'task_tokens{kind="output"}': 20,
    task_cost_usd: 0.5,
    approvals_pending: 1,
    workers: 1,
    worker_slots: 4,
    worker_slots_busy: 1,
    'http_request_duration_seconds_count{method="GET",route="/api/v1/tasks/:id",status="200"}': 1,
  };
  const { text, headers } = await api.call("GET /metrics");
  const lines = Object.entries(expected).map(([series, value]) => `nightjar_${series} ${value}`);
  expect(lines.filter((line) => !text.split("\n").includes(line))).toEqual([]);
  expect(await metric(api, "nightjar_queue_wait_seconds")).toBeGreaterThan(0);
  expect(headers["content-type"]).toMatch(/^text\/plain; version=0\.0\.4/);
  expect(text).not.toContain(id);
});

test("a port that is taken is reported with the setting to change", async () => {
  const settings = { port: Number(new URL(api.url).port) };
  await expect(installation.addApi({ settings })).rejects.toThrow(/already in use.*NIGHTJAR_PORT/);
});
