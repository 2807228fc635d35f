import { createHmac, generateKeyPairSync } from "node:crypto";
import { INPUT_LIMITS, type Repo, type RepoForge } from "@nightjar/protocol";
import { afterAll, describe, expect, test } from "vitest";
import { createInstallation, refusal, signInAs, storedRows } from "./harness.ts";

// Nothing here calls a forge: no worker runs, and access is tested only where the settings rule a call out.
const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi({ settings: { publicUrl: "https://agents.example.test" } });

const GIT_TOKEN = { type: "token", token: "the-git-token" };
const OWN_TOKEN = { type: "token", token: "the-forge-token" };

async function register(
  url = "https://git.example.test/team/app.git",
  credential: object | null = GIT_TOKEN,
) {
  const { id } = (await api.call<Repo>("POST repos", { url, credential })).body;
  return {
    id,
    read: async () => (await api.call<RepoForge>(`GET repos/${id}/forge`)).body,
    change: (body: object) => api.call(`PATCH repos/${id}/forge`, body),
  };
}

describe("settings", () => {
  test.each([
    ["https://github.com/team/app.git", "github", "https://api.github.com", "team/app"],
    ["https://gitlab.com/team/sub/app", "gitlab", "https://gitlab.com/api/v4", "team/sub/app"],
  ])("%s with a token needs no setup, and can be switched off", async (url, type, apiUrl, repoPath) => {
    const repo = await register(url);
    expect(await repo.read()).toMatchObject({
      type,
      location: { apiUrl, repoPath },
      problem: null,
      triggers: "off",
    });
    expect((await api.store.forges.connection(repo.id))?.options.auth).toEqual(GIT_TOKEN);
    await repo.change({ type: null });
    expect(await api.store.forges.connection(repo.id)).toBeNull();
    expect((await (await register(url, null)).read()).type).toBeNull();
  });

  test("only an admin sees or changes them", async () => {
    const { id } = await register();
    const member = await signInAs(api, "member");
    for (const route of ["GET ~", "PATCH ~", "POST ~/access", "POST ~/webhook-secret"])
      expect(refusal(await api.call(route.replace("~", `repos/${id}/forge`), undefined, member))).toEqual([
        403,
      ]);
  });

  test("a token or key is sealed, and never returned", async () => {
    const repo = await register(undefined, null);
    const { privateKey: key } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const privateKey = String(key.export({ type: "pkcs1", format: "pem" }));
    for (const [auth, secret] of [
      [OWN_TOKEN, OWN_TOKEN.token],
      [{ type: "githubApp", appId: "7", privateKey }, privateKey.slice(40, 80)],
    ] as const) {
      const { status, text } = await repo.change({ type: "github", auth, triggers: "webhook" });
      expect(status).toBe(200);
      expect([text, await storedRows(api), ...api.logLines].join()).not.toContain(secret);
    }
    const { auth, webhook } = await repo.read();
    expect(auth).toEqual({ type: "githubApp", appId: "7" });
    expect(await storedRows(api)).not.toContain(webhook?.secret);
    expect((await api.store.repos.remote(repo.id)).renew).toBeDefined();

    await api.call(`PATCH repos/${repo.id}`, { url: "https://other.example.test/team/app.git" });
    expect((await api.store.repos.remote(repo.id)).renew).toBeUndefined();
  });

  test("no token goes to a host that it was not given for", async () => {
    const repo = await register();
    const apiUrl = "https://other.example.test/api/v1";
    expect(refusal(await repo.change({ type: "gitea", apiUrl }))).toEqual([422, "auth"]);
    await repo.change({ type: "gitea", auth: OWN_TOKEN });
    expect(refusal(await repo.change({ apiUrl }))).toEqual([422, "auth"]);
    expect(refusal(await repo.change({ apiUrl: "http://git.example.test/api/v1" }))).toEqual([422, "auth"]);
    expect((await repo.change({ apiUrl: "https://git.example.test/git/api/v1" })).status).toBe(200);
    await repo.change({ apiUrl: null });

    await api.call(`PATCH repos/${repo.id}`, {
      url: "https://moved.example.test/team/app",
      credential: null,
    });
    const message = expect.stringContaining("another host");
    expect((await repo.read()).problem).toEqual(message);
    await expect(api.store.forges.connection(repo.id)).rejects.toMatchObject({ message });
    expect((await api.call(`POST repos/${repo.id}/forge/access`)).body).toEqual({ ok: false, message });
    expect((await repo.change({ auth: OWN_TOKEN })).body).toMatchObject({ problem: null });
  });

  test.each([
    [{ triggers: "polling" }, 422, "type"],
    [{ type: "bitbucket" }, 400, "type"],
    [{ type: "gitea", apiUrl: "https://me:pw@git.example.test/api/v1" }, 400, "apiUrl"],
    [{ type: "gitea", apiUrl: "https://[" }, 422, "type"],
    [{ type: "gitea", mention: "two words" }, 400, "mention"],
    [{ type: "gitea", maxFollowUps: -1 }, 400, "maxFollowUps"],
    [
      { type: "github", auth: { type: "githubApp", appId: "7", privateKey: "no key" } },
      422,
      "auth.privateKey",
    ],
  ])("%j is refused, and nothing is stored", async (body, status, field) => {
    const repo = await register();
    expect(refusal(await repo.change(body))).toEqual([status, field]);
    expect(await api.store.db.forge.count({ where: { repoId: repo.id } })).toBe(0);
  });
});

describe("the webhook", () => {
  async function hooked() {
    const repo = await register();
    await repo.change({ type: "gitea", triggers: "webhook" });
    const { url = "", secret = "" } = (await repo.read()).webhook ?? {};
    const send = (body: string, key = secret, delivery = "one") =>
      api.call(`POST ${new URL(url).pathname}`, body, {
        "x-gitea-signature": createHmac("sha256", key).update(body).digest("hex"),
        "x-gitea-event-type": "push",
        "x-gitea-delivery": delivery,
      });
    return { ...repo, url, send, stored: () => api.store.db.forgeJob.count({ where: { repoId: repo.id } }) };
  }

  test("a delivery is verified as it was sent, and stored once", async () => {
    const repo = await hooked();
    expect(repo.url).toBe(`https://agents.example.test/api/v1/repos/${repo.id}/webhook`);
    const body = `{ "text":  "\\u0000 é", "padding": "${"x".repeat(INPUT_LIMITS.requestBytes)}" }\n`;
    const answers = await Promise.all([repo.send(body), repo.send(body)]);
    expect(answers.map(({ status, text }) => `${status} ${text}`).sort()).toEqual([
      '202 {"duplicate":false}',
      '202 {"duplicate":true}',
    ]);
    expect([await repo.stored(), (await repo.read()).heardAt]).toEqual([1, expect.any(String)]);
  });

  test("what is unsigned, broken or too long is refused, and an admin can see why", async () => {
    const repo = await hooked();
    expect(refusal(await repo.send("not JSON"))).toEqual([400]);
    expect(refusal(await api.call(`POST repos/${repo.id}/webhook`, undefined, {}))).toEqual([401]);
    expect(refusal(await repo.send("{}", "a wrong secret"))).toEqual([401]);
    const tooLong = await repo.send(" ".repeat(INPUT_LIMITS.webhookBytes + 1));
    expect([tooLong.status, tooLong.body.detail]).toEqual([
      413,
      expect.stringContaining(`${INPUT_LIMITS.webhookBytes}`),
    ]);
    expect(await repo.read()).toMatchObject({
      heardAt: null,
      trouble: { message: expect.stringContaining("signature") },
    });
    expect(await repo.stored()).toBe(0);
  });

  test("a replaced secret, and a webhook that is switched off, take nothing", async () => {
    const repo = await hooked();
    const { webhook } = (await api.call<RepoForge>(`POST repos/${repo.id}/forge/webhook-secret`)).body;
    expect((await repo.send("{}")).status).toBe(401);
    expect((await repo.send("{}", webhook?.secret)).status).toBe(202);
    await repo.change({ triggers: "polling" });
    expect((await repo.send("{}", webhook?.secret, "two")).status).toBe(404);
  });
});
