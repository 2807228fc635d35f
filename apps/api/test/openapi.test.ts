import { createHmac, hash } from "node:crypto";
import { INPUT_LIMITS, type NewEvent } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startModelServer } from "@nightjar/testing/model-server";
import { PROVED_COMMIT, proofFinished } from "@nightjar/testing/proof-fixtures";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, expect, test, vi } from "vitest";
import { AREAS } from "./areas/index.ts";
import {
  ADMIN,
  BEARER,
  COMMAND,
  createInstallation,
  FINISHED,
  linkToken,
  type Operation,
  parkOn,
  readOperations,
  runTask,
  signInAs,
  step,
  storedRows,
  TOKEN,
  WORKER,
} from "./harness.ts";

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const modelServer = stack.adopt(await startModelServer(() => ({})), (server) => server.close());
const fixture = stack.adopt(await createRepo({ "a.txt": "a\n" }), (made) => made.remove());
const api = await stack
  .use(await createInstallation())
  .addApi({ settings: { localRepoFolders: [fixture.path] } });
const { text: documentText } = await api.call("GET openapi.json");
const operations = await readOperations(api);

// Replies are open to later fields. Closed again, their schemas also show a field that was left out of them.
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(
  JSON.parse(documentText, (_key, value) =>
    value?.type === "object" && Object.keys(value.properties ?? {}).length > 0
      ? { ...value, additionalProperties: false }
      : value,
  ),
  "api",
);

function expectToFit(value: unknown, ...location: string[]): void {
  const pointer = location.map((part) => encodeURIComponent(part.replaceAll("/", "~1"))).join("/");
  const validate = ajv.getSchema(`api#/${pointer}/schema`);
  expect(validate, `${location.join(" ")} is not in the document`).toBeDefined();
  expect(validate?.(value) ? [] : validate?.errors, location.join(" ")).toEqual([]);
}

function operationOf({ method = "GET" }: RequestInit, response: Response): Operation {
  const asked = `${method} ${new URL(response.url).pathname}`;
  const operation = operations.find(({ route }) =>
    new RegExp(`^${route.replaceAll(/\{\w+\}/g, "[^/]+")}$`).test(asked),
  );
  if (!operation) throw new Error(`${asked} is not in the document.`);
  return operation;
}

/** Holds a request and its reply to the document, and resolves with the operation's id. */
async function checkExchange({ method = "GET", body }: RequestInit, response: Response): Promise<string> {
  const operation = operationOf({ method }, response);
  const location = ["paths", operation.route.replace(/^\w+ /, ""), method.toLowerCase()];
  const status =
    response.status in operation.responses ? `${response.status}` : `${response.status}`.replace(/..$/, "XX");
  const type = response.headers.get("content-type")?.split(";")[0];
  const text = await response.text();
  if (typeof body === "string" && response.ok && !/^POST .*\/webhook$/.test(operation.route))
    expectToFit(JSON.parse(body), ...location, "requestBody", "content", "application/json");
  if (type)
    expectToFit(
      type.endsWith("json") ? JSON.parse(text) : text,
      ...location,
      "responses",
      status,
      "content",
      type,
    );
  else expect([text, status in operation.responses], operation.route).toEqual(["", true]);
  return operation.operationId;
}

test("the document is valid OpenAPI 3.1, and every operation has a name and a summary", async () => {
  const validator = new Validator();
  expect([await validator.validate(JSON.parse(documentText)), validator.version]).toEqual([
    { valid: true },
    "3.1",
  ]);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  expect(operations.filter(({ operationId, summary }) => !operationId || !summary)).toEqual([]);
});

test("it closes requests to unknown fields, and leaves replies open to them", () => {
  const { paths, components } = JSON.parse(documentText);
  const isClosed = (part: unknown) => JSON.stringify(part).includes('"additionalProperties":false');
  const names = Object.keys(components.schemas);
  expect(names.filter((name) => isClosed(components.schemas[name]) && !name.endsWith("Input"))).toEqual([]);
  expect(
    names.filter((name) => name.endsWith("RequestInput") && !isClosed(components.schemas[name])),
  ).toEqual([]);
  expect([isClosed(paths), isClosed(components.schemas.CreateTaskRequestInput)]).toEqual([false, true]);
});

test("the SDK has a method for each operation, every request and reply fits the document, and a repeat with its key changes nothing", async () => {
  const answered = new Set<string>();
  const repeated = new Set<string>();
  const faults: unknown[] = [];
  const realFetch = fetch;
  using _spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, request = {}) => {
    const response = await realFetch(url, request);
    if (!String(url).startsWith(`${api.url}/`)) return response;
    // Thrown here, a fault would reach the test as an unreachable service.
    await checkExchange(request, response.clone()).then(
      (operationId) => response.ok && answered.add(operationId),
      (fault) => faults.push(fault),
    );
    if (response.ok && new Headers(request.headers).has("idempotency-key")) {
      const before = await storedRows(api);
      const again = await realFetch(url, request);
      const isSame = (await again.text()) === (await response.clone().text());
      if (!isSame || (await storedRows(api)) !== before) faults.push(`${url} was done twice`);
      repeated.add(operationOf(request, response).operationId);
    }
    return response;
  });
  const client = new NightjarClient({ baseUrl: api.url, token: TOKEN });
  const statusOf = async (path: string) => (await fetch(api.url + path, { headers: BEARER })).status;

  expect(await statusOf("/readyz")).toBe(503);
  await client.signInState();
  await client.createFirstAdmin({ ...ADMIN, token: linkToken(api) });
  await client.signIn({ email: ADMIN.email, password: ADMIN.password });
  await client.me();
  const headers = await signInAs(api, "member");
  await new NightjarClient({ baseUrl: api.url, headers }).changePassword({
    currentPassword: ADMIN.password,
    newPassword: "another long password",
  });
  await client.signOut();

  const model = await client.createModel({
    name: "openai-compatible/scripted",
    url: modelServer.url,
    key: "key",
  });
  await client.updateModel(model.id, { prices: { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 } });
  await client.listModels();
  await api.store.workers.report(WORKER);
  await client.system();
  for (const path of ["/readyz", "/healthz", "/metrics", "/api/v1/openapi.json"])
    expect(await statusOf(path)).toBe(200);

  const repo = await client.createRepo({ url: fixture.path, checks: ["make test"] });
  await client.testRepoAccess(repo.id);
  await client.proposeEnvironment(repo.id);
  await client.listEvents((await client.rehearse(repo.id)).id);
  await client.saveSecret(repo.id, { name: "TOKEN", value: "a long value", kind: "proxy", host: "api.test" });
  await client.listSecrets(repo.id);
  await client.deleteSecret(repo.id, "TOKEN");
  await client.updatePolicy({ allowBypass: true });
  await client.getPolicy();
  await client.testPolicy({ subject: "git reset --hard", repoId: repo.id });
  await client.updateRepo(repo.id, {
    url: "git@git.example.test:team/a.git",
    credential: { type: "deployKey" },
  });
  await client.testForgeAccess(repo.id);
  await client.updateForge(repo.id, {
    type: "gitea",
    auth: { type: "token", token: "a-token" },
    triggers: "webhook",
  });
  await client.replaceWebhookSecret(repo.id);
  const { webhook } = await client.getForge(repo.id);
  const signature = createHmac("sha256", webhook?.secret ?? "")
    .update("{}")
    .digest("hex");
  await fetch(webhook?.url ?? "", {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "x-gitea-event-type": "push",
      "x-gitea-signature": signature,
    },
    body: "{}",
  });
  await client.createTask({ repoId: repo.id, prompt: "Fix it", mode: "default", limits: { maxUsd: 1 } });

  const hosts = [{ host: "one-more.test", port: 443, private: false }];
  const parked = await parkOn(api, { kind: "host", callId: null, neededBy: "make", hosts });
  const allowedDomains = Array.from(
    { length: INPUT_LIMITS.rulesPerList },
    (_, index) => `host-${index}.test`,
  );
  await client.updateRepo(parked.task.repoId, { settings: { sandbox: { network: { allowedDomains } } } });
  await client.getApproval(parked.approvalId);
  await client.retryTask(parked.task.id);
  await client.decideApproval(parked.approvalId, { decision: "allow", scope: "repo", note: "Ours" });
  await client.listApprovals({ status: "allowed" });
  await client.listEvents(parked.task.id);
  const { settings } = await client.getRepo(parked.task.repoId);
  expect(settings.sandbox?.network?.allowedDomains).toHaveLength(INPUT_LIMITS.rulesPerList + 1);
  await client.listRepos();

  const { task, lease } = await runTask(api);
  const blob = { id: hash("sha256", "a patch"), bytes: Buffer.from("a patch") };
  await lease.append(step(["a"]), [blob]);
  await lease.saveDiff(Buffer.from("a diff"));
  await lease.release([FINISHED], task.lastSeq);
  expect(await (await client.getBlob(task.id, blob.id)).text()).toBe("a patch");
  expect(await client.getDiff(task.id)).toBe("a diff");
  await client.updateTask(task.id, { limits: { maxUsd: null } });
  await client.compactTask(task.id);
  await client.rewindTask(task.id, { seq: 5 });
  await client.sendMessage(task.id, { text: "Go on" });
  await client.cancelTask(task.id);
  await client.listEvents((await client.forkTask(task.id, { seq: 9, text: "Another way" })).id);
  await client.listEvents(task.id, { limit: 2 });
  expect(await client.exportTask(task.id)).toContain('"type":"task.rewound"');
  await client.getTask(task.id);
  await client.getProof(task.id);
  await client.listTasks();

  const bestOf = await client.createBestOf({ repoId: repo.id, prompt: "Fix it", attempts: 2 });
  const attemptId = bestOf.attempts[0]?.task.id ?? "";
  const endTurn = async (...events: NewEvent[]) =>
    (await api.store.acquireLease(attemptId, 600_000))?.append([...events, FINISHED]);
  await endTurn(
    proofFinished(),
    { type: "delivery.held", data: { commit: PROVED_COMMIT, hold: "attempt" } },
    { type: "turn.finished", data: { summary: "Done.", verdict: "verified" } },
  );
  await client.getBestOf(bestOf.id);
  await client.deliverTask(attemptId);
  const tree = "a".repeat(40);
  const noChanges = {
    head: null,
    headBranch: null,
    leftOut: [],
    packBlobId: null,
    patchBlobId: null,
    files: [],
  };
  await endTurn(
    { type: "checkpoint.saved", data: { ...noChanges, tree, cause: "tool" } },
    { type: "delivery.finished", data: { branch: "b", commit: PROVED_COMMIT, tree, files: [] } },
    {
      type: "pullRequest.saved",
      data: { number: 1, url: "https://git.example.test/pulls/1", state: "open", draft: false },
    },
  );
  await client.getProof(attemptId);
  await client.updateFromBase(attemptId);
  await client.sendReview(attemptId, { text: "Nearly there.", comments: [] });

  await expect(client.decideApproval(parked.approvalId, { decision: "deny" })).rejects.toMatchObject({
    status: 409,
  });
  await expect(client.sendMessage(task.id, { text: "" })).rejects.toMatchObject({ status: 400 });
  await client.deleteRepo((await client.createRepo({ url: fixture.path })).id);
  await client.deleteTask(task.id);
  for (const { tour } of AREAS) await tour({ api, ...(await parkOn(api, COMMAND)) }, client);
  await api.store.db.task.deleteMany();
  await client.deleteModel(model.id);

  const ids = operations.map(({ operationId }) => operationId).sort();
  expect(faults).toEqual([]);
  expect([...answered].sort()).toEqual(ids);
  const takingKeys = operations.filter(({ parameters }) =>
    parameters?.some(({ name }) => name === "idempotency-key"),
  );
  expect([...repeated].sort()).toEqual(takingKeys.map(({ operationId }) => operationId).sort());
  const holders: object[] = [client, ...Object.values(client)];
  const outsideSdk = ["health", "metrics", "openApi", "readiness", "receiveWebhook"];
  expect(ids.filter((id) => !holders.some((holder) => id in holder))).toEqual(
    [...outsideSdk, ...AREAS.flatMap((area) => area.outsideSdk ?? [])].sort(),
  );
});
