import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { ApiError, allItems, NightjarClient, patiently, UnreachableError } from "../src/index.ts";

interface Seen {
  line: string;
  headers: IncomingHttpHeaders;
  body: string;
}

async function serve(answer: (url: string) => [status: number, body: string]) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    seen.push({
      line: `${request.method} ${request.url}`,
      headers: request.headers,
      body: await text(request),
    });
    const [status, body] = answer(request.url ?? "");
    response.writeHead(status).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { seen, server, client: new NightjarClient({ baseUrl, token: "secret" }) };
}

test("a POST that makes something carries a new idempotency key, or the caller's", async () => {
  const { client, seen } = await serve(() => [201, "{}"]);
  const request = { repoId: "r", prompt: "Fix it" };
  await client.createTask(request);
  await client.createTask(request);
  await client.createTask(request, { idempotencyKey: "mine" });
  const keys = seen.map(({ headers }) => headers["idempotency-key"]);
  expect(keys).toEqual([expect.any(String), expect.any(String), "mine"]);
  expect(keys[0]).not.toBe(keys[1]);
  expect(seen[0]).toMatchObject({
    body: JSON.stringify(request),
    headers: { authorization: "Bearer secret" },
  });
});

test("an id stays in its own path segment, and a POST without a body claims no JSON", async () => {
  const { client, seen } = await serve(() => [202, "{}"]);
  await client.cancelTask("a/b?c");
  expect(seen[0]?.line).toBe("POST /api/v1/tasks/a%2Fb%3Fc/cancel");
  expect(seen[0]?.headers["content-type"]).toBeUndefined();
});

test.each([".", ".."])("the name %s sends no request to the path above", async (name) => {
  const { client, seen } = await serve(() => [204, ""]);
  await expect(async () => client.deleteSecret("repo", name)).rejects.toThrow("is not an id or a name");
  expect(seen).toEqual([]);
});

test("a problem document becomes an error that names the field", async () => {
  const errors = [{ field: "limits.maxUsd", message: "must be positive" }];
  const problem = { type: "about:blank", title: "Bad Request", status: 400, detail: "Bad limit.", errors };
  const { client } = await serve(() => [400, JSON.stringify(problem)]);
  const error = await client.updateTask("t", {}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 400, message: "Bad limit.", problem });
});

test("a proxy's error page and a dead service are told apart", async () => {
  const { client, server } = await serve(() => [502, "<html>Bad gateway</html>"]);
  await expect(client.me()).rejects.toMatchObject({ name: "ApiError", status: 502 });
  await once(server.close(), "close");
  await expect(client.me()).rejects.toBeInstanceOf(UnreachableError);
});

test("a proxy's sign-in page under status 200 is no answer", async () => {
  const { client } = await serve(() => [200, "<html>Sign in to the proxy</html>"]);
  await expect(client.me()).rejects.toBeInstanceOf(UnreachableError);
});

test("allItems reads every page", async () => {
  const { client } = await serve((url) => [
    200,
    JSON.stringify(url.endsWith("?after=a") ? { items: ["b"], next: null } : { items: ["a"], next: "a" }),
  ]);
  expect(await allItems((after) => client.listRepos({ after }))).toEqual(["a", "b"]);
});

test("behind a proxy with no websockets, a loop gets unknown events, and a late answer is told who was first", async () => {
  const decision = { decision: "deny", expired: false, by: { name: "Member" } };
  const log = [
    { seq: 1, type: "invented.later", data: {} },
    { seq: 2, type: "approval.requested", data: { approvalId: "a" } },
    { seq: 3, type: "status.changed", data: { status: "finished" } },
  ];
  let reads = 0;
  let isDecided = false;
  const { client } = await serve((url) => {
    const reply = (body: object): [number, string] => [200, JSON.stringify(body)];
    if (url.endsWith("/tasks/t"))
      return reads++ === 0 ? [502, "Bad gateway"] : reply({ status: "running", lastSeq: 1 });
    if (url.includes("/events")) return reply({ items: isDecided ? log : log.slice(0, 2), next: null });
    if (url.endsWith("/approvals/a"))
      return reply(isDecided ? { status: "denied", decision } : { status: "pending" });
    isDecided ||= url.endsWith("/decision");
    return url.endsWith("/decision") ? [409, ""] : [400, ""];
  });
  const told: unknown[] = [];
  const events = client.events("t", {
    onApproval: async (_, { decide, signal }) =>
      void told.push(await decide({ decision: "allow" }), signal.reason.message),
  });
  expect(await Array.fromAsync(events)).toEqual(log);
  expect(told).toEqual([false, "Denied by Member."]);
});

test("a loop gives up once the service has been away for its limit", async () => {
  const { client, seen } = await serve(() => [503, ""]);
  await expect(client.waitForTask("t", { offlineLimitMs: 1 })).rejects.toMatchObject({ status: 503 });
  expect(seen).toHaveLength(2);
});

test("an abort ends the wait for a service that never answers", async () => {
  const { client, server } = await serve(() => [200, "{}"]);
  server.removeAllListeners("request");
  onTestFinished(() => server.closeAllConnections());
  for (const wait of [
    (signal: AbortSignal) => client.waitForTask("t", { signal }),
    (signal: AbortSignal) => client.events("t", { signal }).next(),
  ]) {
    const leaving = new AbortController();
    server.once("request", () => leaving.abort("enough"));
    await expect(wait(leaving.signal)).rejects.toBe("enough");
  }
});

test("the time that attempts take counts towards the limit on being offline", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const call = vi.fn(async () => {
    vi.advanceTimersByTime(5 * 60_000);
    throw new UnreachableError("http://nightjar.example.test", null);
  });
  const outcome = patiently(call, { signal: new AbortController().signal }).catch((error) => error);
  await vi.runAllTimersAsync();
  expect([await outcome, call.mock.calls.length]).toEqual([expect.any(UnreachableError), 4]);
});
