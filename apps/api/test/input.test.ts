import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { json, text } from "node:stream/consumers";
import { INPUT_LIMITS, type Task } from "@nightjar/protocol";
import { startModelServer } from "@nightjar/testing/model-server";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import {
  BEARER,
  createInstallation,
  type Headers,
  parkOn,
  readOperations,
  refusal,
  storedRows,
} from "./harness.ts";
import { allSamples, TEXT } from "./samples.ts";

const installation = await createInstallation();
const modelServer = await startModelServer(() => ({}));
afterAll(() => Promise.all([installation[Symbol.asyncDispose](), modelServer.close()]));
const api = await installation.addApi();
const { task, approvalId } = await parkOn(api, { kind: "question", callId: "c", questions: [] });
const SAMPLES = await allSamples({ api, task, approvalId }, modelServer.url);
const operations = await readOperations(api);

/** The refusal's status and fields. Fails if the request changed anything. */
async function refused(route: string, body?: unknown, headers: Headers = {}): Promise<unknown[]> {
  const before = await storedRows(api);
  const answer = await api.call(route, body, { ...BEARER, ...headers });
  expect(await storedRows(api)).toBe(before);
  return [...new Set(refusal(answer))];
}

function refusedWith(operationId: string, changes: object): Promise<unknown[]> {
  const [route = "", body] = SAMPLES[operationId] ?? [];
  return refused(route, { ...body, ...changes });
}

test("every route that takes JSON has a sample here", () => {
  const withBody = operations
    .filter(({ requestBody }) => requestBody && "application/json" in requestBody.content)
    .map(({ operationId }) => operationId);
  expect(withBody.sort()).toEqual(Object.keys(SAMPLES).sort());
});

describe.each(Object.entries(SAMPLES))("%s", (operationId, [route, body]) => {
  test("refuses an unknown field by name", async () => {
    expect(await refusedWith(operationId, { colour: 1 })).toEqual([400, "colour"]);
    expect(await refused(route, JSON.stringify(body).replace("{", '{"__proto__":{},'))).toEqual([
      400,
      "__proto__",
    ]);
  });

  test("refuses NUL, half a surrogate pair and an object in each field", async () => {
    for (const [field, value] of Object.entries(body)) {
      for (const bad of [`${value}\0x`, `${value}\ud83dx`, { value }]) {
        expect(await refusedWith(operationId, { [field]: bad }), JSON.stringify(bad)).toEqual([400, field]);
      }
    }
  });

  test("refuses a body that is missing, is not an object, or is not JSON", async () => {
    for (const bad of [undefined, "", "null", "[]", "7", '{"a":', Buffer.from('{"a":"\xff"}', "latin1")]) {
      expect(await refused(route, bad), String(bad)).toEqual([400, "body"]);
    }
    for (const type of ["text/plain", "application/x-www-form-urlencoded", "nonsense"]) {
      expect(await refused(route, body, { "content-type": type })).toEqual([415, "Content-Type"]);
    }
  });
});

test("every route refuses an unknown parameter, a malformed id, and fields where it takes no body", async () => {
  for (const { route, requestBody } of operations.filter(({ route }) => route.includes("/api/"))) {
    const withId = (id: string) => route.replace("{id}", id).replace(/\{\w+\}/, "a".repeat(64));
    if (!requestBody) expect(await refused(`${withId(task.id)}?colour=1`), route).toEqual([400, "colour"]);
    // A webhook's body is the forge's, and has no schema of ours.
    if (!requestBody && route.startsWith("POST") && !route.endsWith("/webhook")) {
      expect(await refused(withId(task.id), { colour: 1 }), route).toEqual([400, "colour"]);
    }
    if (!route.includes("{id}")) continue;
    for (const id of ["%00", "a%20b", "a".repeat(65), "a".repeat(500)]) {
      expect(refusal(await api.call(withId(id))), route).toEqual([404, "id"]);
    }
    expect(refusal(await api.call(withId("%ED%A0%BD"))), route).toEqual([400, "path"]);
  }
});

test("an id that names nothing is a 404", async () => {
  for (const { route, operationId } of operations.filter(({ route }) => route.includes("{id}"))) {
    const path = route.replace("{id}", "made-up").replace(/\{\w+\}/, "a".repeat(64));
    expect(await refused(path, SAMPLES[operationId]?.[1]), route).toEqual([404]);
  }
});

test("a method that a path lacks is a 405 that lists the others", async () => {
  const answer = await api.call(`PUT repos/${task.repoId}?a=1`, {});
  expect([...refusal(answer), answer.headers.allow]).toEqual([405, "GET, PATCH, DELETE"]);
  expect((await api.call(`GET tasks/${task.id}/cancel`)).headers.allow).toBe("POST");
  expect((await api.call(`GET teams/${task.teamId}/night`)).headers.allow).toBe("PUT");
  expect(refusal(await api.call("QUERY tasks"))).toEqual([405]);
  expect(refusal(await api.call("POST nothing", "{broken"))).toEqual([404]);
});

test.each([
  ...["after=abc", "after=", "after=%00", "limit=0", "limit=201", "limit=1.5", "limit=1&limit=2"].flatMap(
    (query) => ["tasks", "repos", "models", "approvals"].map((list) => `${list}?${query}`),
  ),
  ...["", "-1", "x", "0x10", "1e2", "2147483648", "9".repeat(400)].map(
    (after) => `tasks/t/events?after=${after}`,
  ),
  ...["tasks?status=done", "tasks?repoId=%00", "approvals?status=open", "approvals?taskId=%ff"],
])("GET %s is refused", async (path) => {
  expect(refusal(await api.call(`GET ${path}`))).toEqual([400, /\?(\w+)/.exec(path)?.[1]]);
});

const hosts = (...allowedDomains: string[]) => ({ settings: { sandbox: { network: { allowedDomains } } } });
const over = (limit: number) => "x".repeat(limit + 1);

test.each<[string, object, number, string]>([
  ["createTask", { prompt: " \n" }, 400, "prompt"],
  ["createTask", { prompt: undefined }, 400, "prompt"],
  ["updateRepo", { checks: ["make", { command: "make", tier: "slow" }] }, 400, "checks.1.tier"],
  ["updateRepo", { checks: [{ command: "make", paths: "src" }] }, 400, "checks.0.paths"],
  ["updateRepo", { checks: [{ command: "make", folder: "a/../.." }] }, 400, "checks.0.folder"],
  ["createTask", { prompt: over(INPUT_LIMITS.messageChars) }, 400, "prompt"],
  ["createTask", { mode: "anything" }, 400, "mode"],
  ["createTask", { baseBranch: "--upload-pack=x" }, 400, "baseBranch"],
  ["createTask", { baseBranch: "a..b" }, 400, "baseBranch"],
  ["createTask", { limits: { maxSteps: 2 ** 63 } }, 400, "limits.maxSteps"],
  ["createTask", { limits: { maxSteps: 1.5 } }, 400, "limits.maxSteps"],
  ["createTask", { limits: { maxUsd: -1 } }, 400, "limits.maxUsd"],
  ["createTask", { limits: { maxTokens: 1 } }, 400, "limits.maxTokens"],
  ["createTask", { repoId: "made-up" }, 422, "repoId"],
  ["createTask", { teamId: "made-up" }, 422, "teamId"],
  ["createTask", { model: "openai/unsaved" }, 422, "model"],
  ["updateTask", { model: "openai/unsaved" }, 422, "model"],
  ["updateTask", { approvalTimeoutMinutes: 1e300 }, 400, "approvalTimeoutMinutes"],
  ["rewindTask", { seq: 0 }, 400, "seq"],
  ["rewindTask", { seq: 2 ** 31 }, 400, "seq"],
  ["rewindTask", { seq: 99 }, 422, "seq"],
  ["forkTask", { seq: 99 }, 422, "seq"],
  ["createModel", { name: "no-provider" }, 400, "name"],
  ["createModel", { url: undefined }, 422, "url"],
  ["createModel", { url: modelServer.url.replace("http://", "") }, 400, "url"],
  ["createModel", { contextTokens: 2 ** 31 }, 400, "contextTokens"],
  ["createRepo", { url: "ext::sh -c true" }, 422, "url"],
  ["createRepo", { url: "/not/an/allowed/folder" }, 422, "url"],
  ["createRepo", { teamId: "made-up" }, 422, "teamId"],
  ["createRepo", { name: over(INPUT_LIMITS.nameChars) }, 400, "name"],
  ["createRepo", { name: "two\nlines" }, 400, "name"],
  ["createRepo", { checks: ["true", "a\0"] }, 400, "checks.1"],
  ["createRepo", { checks: Array(200_000).fill(0) }, 400, "checks"],
  ["createRepo", { settings: { hooks: {} } }, 400, "settings.hooks"],
  ["createRepo", { settings: { permissions: { deny: ["Bash(rm"] } } }, 422, "settings.permissions.deny.0"],
  ["updateRepo", { settings: { permissions: { ask: ["Bash(\ud83d)"] } } }, 400, "settings.permissions.ask.0"],
  ["updateRepo", hosts("pkg.test", "pkg.test/org"), 422, "settings.sandbox.network.allowedDomains.1"],
  ["createRepo", hosts("pkg.test:99999"), 422, "settings.sandbox.network.allowedDomains.0"],
  ["createRepo", { credential: { type: "deployKey" } }, 422, "credential"],
  ["createRepo", { credential: { type: "token", token: "two\nlines" } }, 400, "credential.token"],
])("%s refuses case %#", async (operationId, changes, status, field) => {
  expect(await refusedWith(operationId, changes)).toEqual([status, field]);
});

test("a number too large for a double, and an unusable Idempotency-Key, are refused", async () => {
  expect(await refused(`PATCH tasks/${task.id}`, '{"limits":{"maxUsd":1e999}}')).toEqual([
    400,
    "limits.maxUsd",
  ]);
  for (const key of ["", over(255)]) {
    const headers = { "idempotency-key": key };
    expect(await refused(`POST tasks/${task.id}/messages`, TEXT, headers)).toEqual([400, "Idempotency-Key"]);
  }
});

describe("size", () => {
  test("a 2 MB log pasted as a follow-up gets a clear size error", async () => {
    const route = `POST tasks/${task.id}/messages`;
    const log = { text: "a line of the log\n".repeat(120_000) };
    expect((await api.call(route, log)).body.detail).toBe("body: is over the limit of 1048576 bytes.");
    expect(await refused(route, log, { "transfer-encoding": "chunked" })).toEqual([413, "body"]);
  });

  test("a body that is declared too large is refused before any of it is sent, with the connection open", async () => {
    const headers = { ...BEARER, "content-type": "application/json", "content-length": 10 ** 10 };
    const sending = request(`${api.url}/api/v1/tasks`, { method: "POST", headers });
    sending.flushHeaders();
    const [response] = await once(sending, "response");
    expect(await json(response)).toMatchObject({ status: 413 });
    sending.destroy();
  });

  test("a refusal stays small, however much was wrong", async () => {
    const fields = Array.from({ length: 500 }, (_, index) => [`${index}${over(1000)}`, 1]);
    const answer = await api.call("POST auth/sign-in", Object.fromEntries(fields), {});
    expect([answer.status, answer.bytes.length < 16_384]).toEqual([400, true]);
    expect(await refused("POST tasks", `${"[".repeat(400_000)}${"]".repeat(400_000)}`)).toEqual([
      400,
      "body",
    ]);
  });

  test("headers that are too long, and bytes that are not HTTP, get a problem document too", async () => {
    expect(refusal(await api.call(`GET tasks?after=${over(20_000)}`))).toEqual([431]);
    const connection = connect(Number(new URL(api.url).port), "127.0.0.1");
    connection.write("hello\r\n\r\n");
    expect(await text(connection)).toMatch(/^HTTP\/1.1 400 .*application\/problem\+json/s);
  });
});

describe("what is accepted", () => {
  test("a PATCH that names nothing changes nothing", async () => {
    const before = await storedRows(api);
    for (const path of [
      `tasks/${task.id}`,
      `repos/${task.repoId}`,
      `models/${(await api.store.models.list())[0]?.id}`,
    ]) {
      expect((await api.call(`PATCH ${path}`, {})).status).toBe(200);
    }
    expect(await storedRows(api)).toBe(before);
  });

  test("a body saved with a BOM and CRLF is read like a clean one", async () => {
    const body = `\ufeff{\r\n"repoId": "${task.repoId}",\r\n"prompt": "Fix it"\r\n}\r\n`;
    expect(await api.call("POST tasks", body)).toMatchObject({ status: 201, body: { title: "Fix it" } });
  });

  test("any prompt is refused by name, or comes back as it was sent", async () => {
    const unit = fc.oneof(
      fc.constantFrom("😀", "\n", " ", "'", "\\u0000"),
      fc.string({ unit: "binary", maxLength: 3 }),
    );
    const property = fc.asyncProperty(fc.string({ unit, size: "medium" }), async (prompt) => {
      const made = await api.call<Task>("POST tasks", { repoId: task.repoId, prompt });
      if (prompt.trim() === "" || prompt.includes("\0"))
        return void expect(refusal(made)).toEqual([400, "prompt"]);
      const { body } = await api.call(`GET tasks/${made.body.id}/events?after=1&limit=1`);
      expect(body).toMatchObject({ items: [{ data: { text: prompt } }] });
    });
    const examples: [string][] = [
      [""],
      ["😀".repeat(INPUT_LIMITS.messageChars / 2)],
      [`a${"😀".repeat(99)}`],
    ];
    await fc.assert(property, { seed: 1, numRuns: 30, examples });
  });
});
