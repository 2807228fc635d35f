import { SOCKET_PATH } from "@nightjar/protocol";
import { afterAll, describe, expect, test } from "vitest";
import { AREAS } from "./areas/index.ts";
import {
  ADMIN,
  type ApiNode,
  addRepo,
  BEARER,
  createInstallation,
  linkToken,
  readOperations,
  refusal,
  sessionFrom,
  signInAs,
  storedRows,
  TOKEN,
} from "./harness.ts";
import { upTo, watch } from "./sockets.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();
const session = await signInAs(api, "admin");
const operations = await readOperations(api);

describe("without credentials", () => {
  test("every route of the OpenAPI document but health, signing in and the webhook answers 401", async () => {
    const open: string[] = [];
    for (const { route, operationId } of operations) {
      const answer = await api.call(route.replaceAll(/\{\w+\}/g, "a".repeat(64)), undefined, {});
      if (answer.status === 401) expect(refusal(answer)).toEqual([401]);
      else open.push(operationId);
    }
    const core = ["health", "readiness", "signInState", "createFirstAdmin", "signIn", "receiveWebhook"];
    expect(open.toSorted()).toEqual([...core, ...AREAS.flatMap((area) => area.open ?? [])].sort());
    expect(operations.filter(({ security }) => security).map(({ operationId }) => operationId)).toEqual(open);
  });

  test.each([
    "GET /api",
    "GET /api/v2/tasks",
    "GET /%61pi/v1/tasks",
    "GET /api/auth/get-session",
    "POST /api/auth/sign-up/email",
    "PUT /api/v1/tasks",
    "OPTIONS /api/v1/tasks",
    "HEAD /api/v1/tasks",
    "POST /tasks",
    `GET ${SOCKET_PATH}/?EIO=4&transport=polling`,
  ])("%s answers 401", async (route) => {
    const { status, headers } = await api.call(route, undefined, {});
    expect([status, headers["www-authenticate"]]).toEqual([401, "Bearer"]);
  });

  test("a socket is refused", async () => {
    await expect(watch(api, {})).rejects.toThrow("Sign in");
    await expect(watch(api, { token: { length: 1 } })).rejects.toThrow("Sign in");
  });
});

describe("tokens", () => {
  test.each(["", "x", TOKEN.slice(1), `${TOKEN}x`, TOKEN.toUpperCase()])("%j is refused", async (token) => {
    expect(refusal(await api.call("GET me", undefined, { authorization: `Bearer ${token}` }))).toEqual([401]);
    await expect(watch(api, { token })).rejects.toThrow("not valid");
  });

  test("none is valid when no admin token is set", async () => {
    const other = await installation.addApi({ settings: { adminToken: null } });
    for (const authorization of ["Bearer ", "Bearer null", BEARER.authorization]) {
      expect((await other.call("GET me", undefined, { authorization })).status).toBe(401);
    }
  });

  test("the admin token is an admin, and an unknown path is then a 404", async () => {
    expect((await api.call("GET me")).body).toEqual({
      id: null,
      name: "Admin token",
      email: null,
      role: "admin",
      teams: [],
    });
    expect(refusal(await api.call("GET nothing"))).toEqual([404]);
    expect(refusal(await api.call("POST /api/auth/sign-up/email", {}))).toEqual([404]);
  });

  test("a proxy's Basic header does not hide the session", async () => {
    expect((await api.call("GET me", undefined, { ...session, authorization: "Basic eDp5" })).status).toBe(
      200,
    );
  });
});

describe("Host", () => {
  test.each(["rebound.example.test", "localhost.example.test:7470", "example.test@localhost", "192.0.2.7"])(
    "%s is refused everywhere but at the health checks",
    async (host) => {
      for (const route of ["GET me", "GET auth/state", "GET /"]) {
        expect(refusal(await api.call(route, undefined, { ...BEARER, host }))).toEqual([403]);
      }
      await expect(watch(api, { token: TOKEN, headers: { host } })).rejects.toThrow("websocket error");
      expect((await api.call("GET /healthz", undefined, { host })).status).toBe(200);
    },
  );

  test.each(["localhost", "LOCALHOST:8080", "[::1]:7470"])("%s is accepted", async (host) => {
    expect((await api.call("GET me", undefined, { ...BEARER, host })).status).toBe(200);
  });
});

describe("Origin", () => {
  test.each(["https://other.example.test", "http://127.0.0.1:1", "null"])(
    "%s cannot use the cookie",
    async (origin) => {
      const headers = { ...session, origin };
      expect(refusal(await api.call("GET me", undefined, headers))).toEqual([403]);
      expect(refusal(await api.call("POST auth/sign-out", undefined, headers))).toEqual([403]);
      expect(refusal(await api.call("POST auth/sign-in", {}, { origin }))).toEqual([403]);
      await expect(watch(api, { headers })).rejects.toThrow("websocket error");
    },
  );

  test("a cookie alone can read, and can neither change anything nor open a socket", async () => {
    const headers = { cookie: session.cookie };
    expect((await api.call("GET me", undefined, headers)).status).toBe(200);
    expect(refusal(await api.call("POST auth/sign-out", undefined, headers))).toEqual([403]);
    await expect(watch(api, { headers })).rejects.toThrow("Origin");
    expect((await watch(api, { headers: session })).socket.connected).toBe(true);
  });

  test("behind a proxy, the public URL is accepted and its plain-HTTP twin is not", async () => {
    const origin = "https://agents.example.test";
    const host = "agents.example.test";
    const proxied = await installation.addApi({ settings: { publicUrl: origin } });
    const { cookie } = await signInAs(proxied, "admin");
    const statusWith = async (headers: object) =>
      (await proxied.call("GET me", undefined, { cookie, ...headers })).status;
    expect(cookie).toMatch(/^__Secure-/);
    expect(await statusWith({ host, origin })).toBe(200);
    expect(await statusWith({ origin })).toBe(200);
    expect(await statusWith({ host, origin: `http://${host}` })).toBe(403);
  });
});

test("a member runs tasks, and changes neither models nor repos", async () => {
  const member = await signInAs(api, "member");
  const { id } = await addRepo(api);
  for (const kind of ["models", "repos"]) {
    expect((await api.call(`GET ${kind}`, undefined, member)).status).toBe(200);
    for (const route of [`POST ${kind}`, `PATCH ${kind}/${id}`, `DELETE ${kind}/${id}`]) {
      expect(refusal(await api.call(route, undefined, member))).toEqual([403]);
    }
  }
  const made = await api.call(
    "POST tasks",
    { repoId: id, prompt: "Fix it" },
    { ...member, "idempotency-key": "1" },
  );
  expect(made).toMatchObject({ status: 201, body: { createdBy: { name: "member" } } });
});

describe("accounts", () => {
  test("the printed link makes one admin, however many use it at once, and is then void", async () => {
    await using fresh = await createInstallation();
    const [one, two] = [await fresh.addApi(), await fresh.addApi()];
    const token = linkToken(one);
    const attempt = (node: ApiNode, body: object) =>
      node.call("POST auth/first-admin", { ...ADMIN, ...body }, {});
    expect(one.firstAdminLink).toBe(`${one.url}/welcome#token=${linkToken(two)}`);
    expect(refusal(await attempt(one, { token: linkToken(api) }))).toEqual([403, "token"]);
    expect(refusal(await attempt(one, { token, password: "short" }))).toEqual([400, "password"]);
    expect((await one.call("GET auth/state", undefined, {})).body).toEqual({ needsFirstAdmin: true });

    const answers = await Promise.all(
      [one, two, one].map((node, index) => attempt(node, { token, email: `Admin${index}@example.test` })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409]);
    for (const made of answers.filter(({ status }) => status === 201)) {
      expect(made.headers["set-cookie"]?.[0]).toMatch(/HttpOnly; SameSite=Lax/);
      expect((await two.call("GET me", undefined, sessionFrom(two, made))).body).toMatchObject({
        role: "admin",
      });
    }
    expect(refusal(await attempt(two, { token }))).toEqual([409]);
    expect(await one.store.db.user.count()).toBe(1);
    expect((await one.call("GET auth/state", undefined, {})).body).toEqual({ needsFirstAdmin: false });
    expect((await fresh.addApi()).firstAdminLink).toBeNull();
    for (const secret of [token, ADMIN.password]) {
      expect([await storedRows(one), ...one.logLines, ...two.logLines].join()).not.toContain(secret);
    }
  });

  test("a wrong password and an unknown email get one answer, and the eleventh failure is held off", async () => {
    const signIn = (email: string, password: string) =>
      api.call("POST auth/sign-in", { email, password }, {});
    const { email } = (await api.call<{ email: string }>("GET me", undefined, session)).body;
    const wrong = await signIn(email, "not the password");
    expect(refusal(wrong)).toEqual([401]);
    expect((await signIn(` ${email.toUpperCase()} `, ADMIN.password)).status).toBe(200);

    const guesses = await Promise.all(upTo(11).map(() => signIn("nobody@example.test", "a guess")));
    expect(guesses.filter(({ text }) => text === wrong.text)).toHaveLength(10);
    expect(Number(guesses.find(({ status }) => status === 429)?.headers["retry-after"])).toBeGreaterThan(0);
  });

  test("signing out ends that session and its sockets on every API, and no other session", async () => {
    const other = await installation.addApi();
    const leaving = await signInAs(api, "admin");
    const here = await watch(api, { headers: leaving });
    const there = await watch(other, { headers: { ...leaving, origin: other.url } });
    const staying = await watch(api, { headers: session });

    const answer = await api.call("POST auth/sign-out", undefined, leaving);
    expect([answer.status, answer.headers["set-cookie"]?.[0]]).toEqual([
      204,
      expect.stringContaining("Max-Age=0"),
    ]);
    await expect
      .poll(() => [here, there, staying].map(({ socket }) => socket.connected))
      .toEqual([false, false, true]);
    expect(refusal(await api.call("GET me", undefined, leaving))).toEqual([401]);
    await expect(watch(api, { headers: leaving })).rejects.toThrow("Sign in");
  });

  test("a change of password needs the old one, and ends the account's other sessions", async () => {
    const own = await signInAs(api, "member");
    const { email } = (await api.call<{ email: string }>("GET me", undefined, own)).body;
    const signIn = (password: string) => api.call("POST auth/sign-in", { email, password }, {});
    const elsewhere = sessionFrom(api, await signIn(ADMIN.password));
    const body = { currentPassword: ADMIN.password, newPassword: "another long password" };
    const change = (fields: object) => api.call("POST auth/password", { ...body, ...fields }, own);
    expect(refusal(await api.call("POST auth/password", body))).toEqual([403]);
    expect(refusal(await change({ newPassword: "short" }))).toEqual([400, "newPassword"]);
    expect(refusal(await change({ currentPassword: "a guess" }))).toEqual([422, "currentPassword"]);

    expect((await change({})).status).toBe(204);
    const answers = [
      ...[own, elsewhere, session].map((headers) => api.call("GET me", undefined, headers)),
      ...[ADMIN.password, body.newPassword].map(signIn),
    ];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 401, 200, 401, 200]);
    const guesses = await Promise.all(upTo(10).map(() => change({ currentPassword: "a guess" })));
    expect(guesses.map(({ status }) => status)).toContain(429);
  });

  test("an expired session loses its sockets, and a cookie that was altered is refused", async () => {
    const expiring = await signInAs(api, "member");
    const altered = { cookie: expiring.cookie.replace("=", "=x") };
    expect(refusal(await api.call("GET me", undefined, altered))).toEqual([401]);
    const { socket } = await watch(api, { headers: expiring });
    const { id } = (await api.call<{ id: string }>("GET me", undefined, expiring)).body;
    await api.store.db.session.updateMany({ where: { userId: id }, data: { expiresAt: new Date(0) } });
    await expect.poll(() => socket.connected).toBe(false);
    expect(refusal(await api.call("GET me", undefined, expiring))).toEqual([401]);
  });
});
