import type { Page, Repo, RepoAccess, SavedModel } from "@nightjar/protocol";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { addTask, createInstallation, refusal, storedRows } from "./harness.ts";

const SECRET = "s3cret-that-must-stay-inside";
const READY: ScriptedReply = { calls: [{ name: "ReportReady", input: { word: "nightjar" } }] };

let scripted = READY;
const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const closing = <Server extends { close(): Promise<void> }>(server: Server) =>
  stack.adopt(server, () => server.close());
const modelServer = closing(await startModelServer(() => scripted, { key: SECRET, answerProbe: false }));
const fixture = stack.adopt(await createRepo({ "a.txt": "a\n" }), (made) => made.remove());
const gitServer = closing(await startGitHttpServer(fixture, { token: SECRET }));
const api = await stack
  .use(await createInstallation())
  .addApi({ settings: { localRepoFolders: [fixture.path] } });

beforeEach(async () => {
  scripted = READY;
  modelServer.requests.length = 0;
  await api.store.db.model.deleteMany();
});

function saveModel(fields: object = {}) {
  const model = { name: "openai-compatible/scripted", url: modelServer.url, key: SECRET };
  return api.call<SavedModel & { detail: string }>("POST models", { ...model, ...fields });
}

async function expectHidden(secret: string, ...answers: { text: string }[]): Promise<void> {
  const lists = await Promise.all(["models", "repos", "/metrics"].map((path) => api.call(`GET ${path}`)));
  const all = [
    ...[...answers, ...lists].map(({ text }) => text),
    ...api.logLines,
    await storedRows(api),
  ].join();
  expect(all).toContain("answered a request");
  for (const form of ["utf8", "hex", "base64url"] as const) {
    expect(all.includes(Buffer.from(secret).toString(form)), form).toBe(false);
  }
}

describe("saving a model", () => {
  test.each([
    ["anthropic", "anthropic"],
    ["openai", "responses"],
    ["openai-compatible", "chat"],
  ])("tries one tool call on %s, and keeps the key sealed", async (provider, protocol) => {
    const saved = await saveModel({ name: `${provider}/scripted` });
    expect(saved).toMatchObject({ status: 201, body: { hasKey: true, isDefault: true, prices: null } });
    expect(modelServer.requests).toMatchObject([{ protocol, model: "scripted", tools: ["ReportReady"] }]);
    expect((await api.store.models.get(saved.body.id)).key).toBe(SECRET);
    await expectHidden(SECRET, saved);
  });

  test.each<[string, object, ScriptedReply]>([
    ["did not make the test tool call", {}, { text: "Ready!" }],
    ["refused the key", { key: `${SECRET}-wrong` }, READY],
    ["needs a key", { key: null }, READY],
    ["should end in /v1", { url: modelServer.url.replace("/v1", "") }, READY],
    ["has no model", {}, { status: 404, body: { error: { message: "model 'scripted' not found" } } }],
    ["unavailable", {}, { status: 500, body: `Could not serve ${SECRET}` }],
    ["broke off", {}, { ...READY, cut: "reset" }],
  ])("explains a failure (%s), and stores nothing", async (explanation, fields, reply) => {
    scripted = reply;
    const answer = await saveModel(fields);
    expect([...refusal(answer), answer.body.detail]).toEqual([422, expect.stringContaining(explanation)]);
    expect(await api.store.models.list()).toEqual([]);
    await expectHidden(SECRET, answer);
  });

  test("refuses a URL that holds a key, without repeating it", async () => {
    const { url } = modelServer;
    const withUser = ["//", "///", "", "\\\\"].map((slashes) => url.replace("//", `${slashes}me:${SECRET}@`));
    for (const bad of [...withUser, `${url}?key=${SECRET}`, `${url}#${SECRET}`]) {
      const answer = await saveModel({ url: bad });
      expect([...new Set(refusal(answer))], bad).toEqual([400, "url"]);
      await expectHidden(SECRET, answer);
    }
  });

  test("refuses a name that is taken without calling the model", async () => {
    await saveModel();
    expect(refusal(await saveModel())).toEqual([409]);
    expect(modelServer.requests).toHaveLength(1);
  });
});

describe("a cloud's model", () => {
  const accessKey = { region: "eu-west-1", accessKeyId: "MADEUPACCESSKEYID", secretAccessKey: SECRET };
  const bedrock = { name: "bedrock/anthropic.claude-opus-5", key: undefined, ...accessKey };
  const vertex = { name: "vertex/gemini", key: undefined, project: "shop", location: "global" };

  test("is tried and sealed, and its credentials do not follow it to another region", async () => {
    const known = { ...accessKey, sessionToken: `token-${SECRET}` as string | undefined };
    const server = closing(await startModelServer(() => READY, { accessKey: known }));
    const saved = await saveModel({ ...bedrock, ...known, url: new URL(server.url).origin });
    expect(saved).toMatchObject({ status: 201, body: { region: "eu-west-1", hasKey: true, prices: null } });
    const path = `PATCH models/${saved.body.id}`;
    expect((await api.call(path, { contextTokens: 200_000 })).status).toBe(200);
    expect(await api.store.models.get(saved.body.id)).toMatchObject(known);
    expect(refusal(await api.call(path, { region: "us-east-1" }))).toEqual([422, "accessKeyId"]);
    expect(server.visits).toHaveLength(1);

    Object.assign(known, { region: "us-east-1", sessionToken: undefined });
    const moved = await api.call(path, known);
    expect(await api.store.models.get(saved.body.id)).toMatchObject({ ...known, sessionToken: null });
    await expectHidden(SECRET, saved, moved);
  });

  test("from the environment, it keeps no credential that is no longer set", async () => {
    const model = { ...bedrock, url: null, key: null, contextTokens: null, prices: null };
    await api.store.models.saveFromEnvironment({ ...model, sessionToken: "old" });
    await api.store.models.saveFromEnvironment(model);
    expect(await api.store.models.list()).toMatchObject([{ ...model, sessionToken: null }]);
  });

  test.each<[object, number, string]>([
    [{ ...bedrock, region: undefined }, 422, "region"],
    [{ ...bedrock, region: "example.test/" }, 400, "region"],
    [{ ...bedrock, secretAccessKey: undefined }, 422, "secretAccessKey"],
    [{ ...bedrock, key: "both" }, 422, "key"],
    [{ region: "eu-west-1" }, 422, "region"],
    [vertex, 422, "serviceAccountKey"],
    [{ ...vertex, serviceAccountKey: SECRET }, 400, "serviceAccountKey"],
    [{ ...vertex, serviceAccountKey: '{"type":"external_account"}' }, 400, "serviceAccountKey"],
  ])("%j is refused by its field", async (fields, ...expected) => {
    const answer = await saveModel(fields);
    expect(refusal(answer)).toEqual(expected);
    expect(answer.text).not.toContain(SECRET);
  });
});

describe("changing a model", () => {
  test("a saved key never goes to a new URL, and a new key is tried before it replaces the old", async () => {
    const other = await startModelServer(() => READY, { answerProbe: false });
    onTestFinished(() => other.close());
    const { id } = (await saveModel()).body;
    expect(refusal(await api.call(`PATCH models/${id}`, { url: other.url }))).toEqual([422, "key"]);
    expect(other.requests).toEqual([]);
    expect(refusal(await api.call(`PATCH models/${id}`, { key: "wrong" }))).toEqual([422]);
    expect(await api.store.models.get(id)).toMatchObject({ url: modelServer.url, key: SECRET });

    const moved = await api.call(`PATCH models/${id}`, { url: other.url, key: null });
    expect(moved.body).toMatchObject({ url: other.url, hasKey: false });
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("prices need no trial, and exactly one model stays the default", async () => {
    const defaults = async () =>
      (await api.call<Page<SavedModel>>("GET models")).body.items.map(({ isDefault }) => isDefault);
    await saveModel();
    const { id } = (await saveModel({ name: "openai/second" })).body;
    const changes = { isDefault: true, prices: { input: 1, output: 2, cacheRead: 0.1, cacheWrite: 0 } };
    expect((await api.call(`PATCH models/${id}`, changes)).body).toMatchObject({ ...changes, hasKey: true });
    expect([await defaults(), modelServer.requests.length]).toEqual([[false, true], 2]);
    expect((await api.call(`DELETE models/${id}`)).status).toBe(204);
    expect(await defaults()).toEqual([true]);
  });
});

describe("repos", () => {
  const register = (fields: object) => api.call<Repo>("POST repos", fields);
  const tryAccess = ({ id }: Repo) => api.call<RepoAccess>(`POST repos/${id}/access`);
  const credential = { type: "token", token: SECRET };
  const REACHED = { ok: true, defaultBranch: "main", branches: ["main"] };

  test("one registered by path keeps its fields, and joins the first team", async () => {
    const settings = {
      permissions: { allow: ["Bash(npm test:*)"], ask: ["Edit"], deny: ["Read(.env)"] },
      sandbox: { network: { allowedDomains: ["*.pkg.test", "localhost:4873"] } },
    };
    const fields = {
      url: fixture.path,
      name: "shop",
      setup: "make",
      checks: ["make test"],
      trusted: true,
      settings,
    };
    const made = await register(fields);
    const team = await api.store.db.team.findFirstOrThrow();
    expect(made).toMatchObject({ status: 201, body: { ...fields, teamId: team.id, credential: null } });
    expect((await api.call(`GET repos/${made.body.id}`)).body).toEqual(made.body);
    expect((await tryAccess(made.body)).body).toEqual(REACHED);
    expect(refusal(await register({ url: `${fixture.path}/..` }))).toEqual([422, "url"]);
  });

  test("a token opens the remote and never comes back, even when the remote quotes it", async () => {
    const made = await register({ url: gitServer.url, credential });
    expect(made.body).toMatchObject({ name: "repo", credential: { type: "token", publicKey: null } });
    expect((await tryAccess(made.body)).body).toEqual(REACHED);
    gitServer.intercept = (_request, response) =>
      Boolean(response.writeHead(403, { "content-type": "text/plain" }).end(`${SECRET} has expired`));
    const failed = await tryAccess(made.body);
    gitServer.intercept = null;
    expect(failed.body).toEqual({ ok: false, message: expect.stringContaining("has expired") });
    await expectHidden(SECRET, made, failed);
  });

  test.each([
    `https://${SECRET}@git.example.test/shop.git`,
    `https://me:${SECRET}@git.example.test/shop.git`,
    `https://git.example.test/shop.git?token=${SECRET}`,
    `ssh://me:${SECRET}@git.example.test/shop.git`,
    `me:${SECRET}@git.example.test:shop.git`,
  ])("%s is refused, and not repeated", async (url) => {
    const answer = await register({ url });
    expect(refusal(answer)).toEqual([422, "url"]);
    await expectHidden(SECRET, answer);
  });

  test("a secret in broken JSON, a query or a wrong header is neither repeated nor logged", async () => {
    await expectHidden(
      SECRET,
      await api.call("POST repos", `{"credential":{"token":${SECRET}}}`),
      await api.call(`GET repos?token=${SECRET}`),
      await api.call(`GET nothing/%zz?token=${SECRET}`),
      await api.call("GET repos", undefined, { authorization: `Bearer ${SECRET}` }),
    );
  });

  test("a saved token follows the repo on its host, and to no other", async () => {
    const { id } = (await register({ url: "https://git.example.test/a.git", credential })).body;
    const move = (url: string, more = {}) => api.call<Repo>(`PATCH repos/${id}`, { url, ...more });
    expect((await move("https://git.example.test/b.git")).body.credential).toMatchObject({ type: "token" });
    for (const origin of [
      "https://other.example.test",
      "http://git.example.test",
      "https://git.example.test:8443",
    ]) {
      expect(refusal(await move(`${origin}/b.git`))).toEqual([422, "credential"]);
    }
    expect((await move("https://other.example.test/b.git", { credential: null })).body.credential).toBeNull();
  });

  test("a deploy key, made or pasted, gives only its public half", async () => {
    const url = "git@git.example.test:team/shop.git";
    const made = await register({ url, credential: { type: "deployKey" } });
    const { credential: stored } = await api.store.repos.remote(made.body.id);
    const privateKey = stored?.type === "deployKey" ? stored.privateKey : "";
    const paste = (text: string) => register({ url, credential: { type: "deployKey", privateKey: text } });
    const pasted = await paste(`\ufeff${privateKey.replaceAll("\n", "\r\n")}`);
    const cut = await paste(privateKey.slice(0, -60));
    expect(made.body.credential?.publicKey).toMatch(/^ssh-ed25519 /);
    expect(pasted.body.credential).toEqual(made.body.credential);
    expect(refusal(cut)).toEqual([422, "credential.privateKey"]);
    await expectHidden(privateKey.split("\n")[4] ?? "", made, pasted, cut);
  });

  test("one is deleted with its tasks, once they have ended", async () => {
    const { id, repoId } = await addTask(api);
    expect(refusal(await api.call(`DELETE repos/${repoId}`))).toEqual([409]);
    await api.call(`POST tasks/${id}/cancel`);
    expect((await api.call(`DELETE repos/${repoId}`)).status).toBe(204);
    expect(refusal(await api.call(`GET tasks/${id}`))).toEqual([404]);
  });

  test("requests that race with a repo's deletion are refused, and do not fail", async () => {
    const { id, repoId } = await addTask(api);
    const { db } = api.store;
    const { racing } = await db.$transaction(async (tx) => {
      await tx.repo.delete({ where: { id: repoId } });
      const requests = [
        api.call("POST tasks", { repoId, prompt: "Fix it" }),
        api.call(`POST tasks/${id}/fork`, { seq: 1 }),
        api.call(`PATCH repos/${repoId}`, { name: "renamed" }),
      ];
      const blocked = () => db.$executeRaw`
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
      await expect.poll(blocked).toBe(requests.length);
      return { racing: Promise.all(requests) };
    });
    expect((await racing).map(refusal)).toEqual([[409], [409], [409]]);
  });
});
