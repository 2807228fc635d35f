import { PassThrough } from "node:stream";
import {
  type ApprovalRequest,
  type CreateTokenRequest,
  type Me,
  type Membership,
  type NewToken,
  type Page,
  type SavedModel,
  type Schedule,
  Scope,
  SERVICE_ACTOR,
  type Task,
} from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import type { Parts } from "@nightjar/store";
import { PROVED_COMMIT, proofFinished } from "@nightjar/testing/proof-fixtures";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { tokenOf } from "./areas/people.ts";
import {
  ADMIN,
  BEARER,
  COMMAND,
  createInstallation,
  FINISHED,
  type Headers,
  MODEL,
  refusal,
  sessionFrom,
  signInAs,
  storedRows,
  TOKEN,
} from "./harness.ts";
import { upTo, type Watcher, watch } from "./sockets.ts";

const installation = await createInstallation({ settings: { trustedProxies: ["127.0.0.1"] } });
afterAll(() => installation[Symbol.asyncDispose]());
const [api, other] = [await installation.addApi(), await installation.addApi()];
const client = new NightjarClient({ baseUrl: api.url, token: TOKEN });
const { people } = client;
const { password } = ADMIN;
const [web, data] = [await people.createTeam({ name: "Web" }), await people.createTeam({ name: "Data" })];
await api.store.models.create({ name: MODEL });
const [asker, colleague] = [await signInAs(api, "member", web.id), await signInAs(api, "member", web.id)];
const inWeb: Membership[] = [{ teamId: web.id, role: "member" }];

async function meOf(headers: Headers): Promise<Me & { id: string; email: string }> {
  return (await api.call<Me & { id: string; email: string }>("GET me", undefined, headers)).body;
}

async function statusOf(route: string, body: unknown, headers: Headers): Promise<number> {
  return (await api.call(route, body, headers)).status;
}

async function mint(
  route: string,
  headers: Headers,
  fields: Partial<CreateTokenRequest>,
): Promise<NewToken & { bearer: Headers }> {
  const { body } = await api.call<NewToken>(
    `POST ${route}`,
    { name: "CI", scopes: ["read"], ...fields },
    headers,
  );
  return { ...body, bearer: { authorization: `Bearer ${body.secret}` } };
}

async function taskIn(
  teamId: string,
  headers: Headers = BEARER,
  repoFields = {},
  fields = {},
): Promise<Task> {
  const repo = await client.createRepo({ url: "https://git.example.test/a.git", teamId, ...repoFields });
  return (await api.call<Task>("POST tasks", { repoId: repo.id, prompt: "Fix it", ...fields }, headers)).body;
}

function watchElsewhere(session: Headers): Promise<Watcher> {
  return watch(other, { headers: { ...session, origin: other.url } });
}

function endOf({ socket }: Watcher): Promise<string> {
  return new Promise((resolve) => socket.once("disconnect", resolve));
}

/** Runs `meanwhile` until it waits for a row that `first` has locked, and only then commits `first`. */
async function overtaken<Result>(
  first: (parts: Parts) => Promise<unknown>,
  meanwhile: () => Promise<Result>,
): Promise<Result> {
  const late = Promise.withResolvers<Result>();
  const blocked = () => api.store.db.$queryRaw`
    SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`;
  await api.store.idempotency.once({ id: crypto.randomUUID(), requestHash: "" }, async (parts) => {
    await first(parts);
    late.resolve(meanwhile());
    await expect.poll(blocked).toHaveLength(1);
    return { status: 200, body: "{}" };
  });
  return late.promise;
}

describe("teams and people", () => {
  test("a team's name is its own, and it is deleted only when empty", async () => {
    expect(refusal(await api.call("POST teams", { name: "WEB" }))).toEqual([422, "name"]);
    const { id } = await people.createTeam({ name: "Brief" });
    const model = await api.store.models.create({ name: "openai/brief", teamIds: [id] });
    const repo = await client.createRepo({ url: "https://git.example.test/a.git", teamId: id });
    expect((await api.call(`DELETE teams/${id}`)).body.detail).toMatch(/still has repos/);
    await client.updateRepo(repo.id, { teamId: data.id });
    await people.deleteTeam(id);
    expect((await api.store.models.get(model.id)).teamIds).toEqual([]);
    expect((await api.call<Page<{ name: string }>>("GET teams", undefined, asker)).body.items).toMatchObject([
      { name: "Web", peopleCount: 2 },
    ]);
    await api.store.models.remove(model.id);
  });

  test("of two admins who step down at once one stays, and the other's links are void", async () => {
    const sessions = [await signInAs(api, "admin"), await signInAs(api, "admin")];
    const ids = await Promise.all(sessions.map(async (session) => (await meOf(session)).id));
    for (const [index, session] of sessions.entries())
      await api.call("POST invitations", { email: `by${index}@example.test`, isAdmin: true }, session);
    const answers = await Promise.all([
      api.call(`DELETE people/${ids[0]}`),
      other.call(`PATCH people/${ids[1]}`, { isAdmin: false }),
    ]);
    const kept = ids[answers.findIndex(({ status }) => status === 409)];
    expect((await people.listPeople()).items.filter(({ isAdmin }) => isAdmin)).toMatchObject([{ id: kept }]);
    expect((await people.listInvitations()).items).toMatchObject([{ invitedBy: { id: kept } }]);
  });

  test("losing a team takes its tasks from a socket on another API, and removal ends everything", async () => {
    const session = await signInAs(api, "member", data.id);
    const { id } = await meOf(session);
    const token = await mint("tokens", session, {});
    const task = await taskIn(data.id);
    const first = await watchElsewhere(session);
    expect(await first.subscribe(task.id)).toEqual({ ok: true });
    const firstEnd = endOf(first);
    await people.updatePerson(id, { teams: inWeb });
    expect(await firstEnd).toBe("transport close");

    const sockets = [await watchElsewhere(session), await watch(other, { token: token.secret })];
    expect(await sockets[0]?.subscribe(task.id)).toMatchObject({ ok: false });
    const staying = await watchElsewhere(asker);
    const ends = Promise.all(sockets.map(endOf));
    await people.removePerson(id);
    expect(await ends).toEqual(["io server disconnect", "io server disconnect"]);
    for (const headers of [session, token.bearer])
      expect(await statusOf("GET me", undefined, headers)).toBe(401);
    expect(staying.socket.connected).toBe(true);
  });

  test("a repo moves with its tasks once they have ended, and the old team's sockets let go of them", async () => {
    const task = await taskIn(web.id, asker);
    const move = () => api.call(`PATCH repos/${task.repoId}`, { teamId: data.id, name: "moved" });
    expect(refusal(await move())).toEqual([409]);
    expect((await client.getRepo(task.repoId)).name).toBe("a");
    await client.cancelTask(task.id);
    const end = endOf(await watchElsewhere(asker));
    expect((await move()).body).toMatchObject({ teamId: data.id, name: "moved" });
    expect(await end).toBe("transport close");
    expect((await client.getTask(task.id)).teamId).toBe(data.id);
    expect(await statusOf(`GET tasks/${task.id}`, undefined, asker)).toBe(404);
  });

  test("no task is made for the old team while its repo moves", async () => {
    const { id, repoId } = await taskIn(web.id, asker);
    await client.cancelTask(id);
    const ways: [string, object][] = [
      ["POST tasks", { repoId, prompt: "Fix it" }],
      [`POST tasks/${id}/fork`, { seq: 2 }],
    ];
    for (const [route, body] of ways) {
      const made = () => statusOf(route, body, asker);
      expect(await overtaken(({ repos }) => repos.update(repoId, { teamId: data.id }), made), route).toBe(
        409,
      );
      await client.updateRepo(repoId, { teamId: web.id });
    }
  });

  test("a task that its batch holds keeps its repo from moving, and is not held once it has moved", async () => {
    const { id: repoId } = await client.createRepo({ url: "https://git.example.test/a.git", teamId: web.id });
    const { entries } = await client.batches.createBatch({
      name: "Later",
      tasks: [{ repoId, prompt: "Fix it" }],
      startAt: new Date(Date.now() + 3_600_000).toISOString(),
      rehearse: false,
    });
    const id = entries[0]?.task.id ?? "";
    const move = () => statusOf(`PATCH repos/${repoId}`, { teamId: data.id }, BEARER);
    expect(await move()).toBe(409);
    await client.cancelTask(id);
    expect(await overtaken(({ commands }) => commands.message(id, "Go on", SERVICE_ACTOR), move)).toBe(409);
    await client.cancelTask(id);
    expect(await move()).toBe(200);
    await api.call(`POST tasks/${id}/messages`, { text: "Go on" });
    expect(await client.getTask(id)).toMatchObject({ status: "queued", batchId: null });
  });

  test("an admin who is demoted while their request is under way changes nothing", async () => {
    const session = await signInAs(api, "admin");
    const { id } = await meOf(session);
    const demote = (parts: Parts) => parts.people.update(id, { isAdmin: false });
    const links: [string, object?][] = [
      ["POST invitations", { email: "late@example.test", isAdmin: true }],
      [`POST people/${(await meOf(asker)).id}/reset-link`],
    ];
    for (const [route, body] of links) {
      expect(await overtaken(demote, () => statusOf(route, body, session)), route).toBe(409);
      await people.updatePerson(id, { isAdmin: true });
    }

    const token = await mint("tokens", session, { scopes: ["admin"] });
    const payload = new PassThrough();
    const headers = { ...token.bearer, "content-type": "application/json" };
    const slow = fetch(`${api.url}/api/v1/teams`, { method: "POST", headers, body: payload, duplex: "half" });
    payload.write("{");
    await expect.poll(async () => (await api.store.tokens.find({ id: token.id }))?.lastUsedAt).toBeTruthy();
    await people.updatePerson(id, { isAdmin: false });
    payload.end('"name": "Late"}');
    expect((await slow).status).toBe(403);
  });
});

describe("one-time links", () => {
  const join = (token: string, headers = {}) =>
    api.call<Me>("POST auth/join", { token, name: "New", password }, headers);

  test("an invitation makes one account, and its link is neither stored nor logged", async () => {
    const invite = () =>
      people.invite({ email: "New@Example.test", teams: inWeb }, { idempotencyKey: "one" });
    const invitation = await invite();
    const token = tokenOf(invitation);
    expect([invitation.link, await invite()]).toEqual([`${api.url}/join#token=${token}`, invitation]);
    expect([await storedRows(api), ...api.logLines].join()).not.toContain(token);
    expect(await people.readLink({ token })).toMatchObject({
      kind: "invitation",
      email: "new@example.test",
      standing: "a member of Web",
    });

    const answers = await Promise.all([join(token), join(token)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 410]);
    for (const made of answers.filter(({ status }) => status === 201))
      expect(await meOf(sessionFrom(api, made))).toMatchObject({ role: "member", teams: [{ name: "Web" }] });
    expect(refusal(await api.call("POST invitations", { email: "new@example.test", teams: inWeb }))).toEqual([
      422,
      "email",
    ]);
  });

  test("one that was replaced, was revoked or has expired makes none", async () => {
    const invite = () => people.invite({ email: "again@example.test", teams: inWeb });
    const [replaced, revoked] = [await invite(), await invite()];
    await people.revokeInvitation(revoked.id);
    const expired = await invite();
    await api.store.db.invitation.update({ where: { id: expired.id }, data: { expiresAt: new Date(0) } });
    for (const dead of [replaced, revoked, expired])
      expect(refusal(await join(tokenOf(dead)))).toEqual([410]);
  });

  test("a link is emailed too, once a mail server is set", async () => {
    const invite = () => people.invite({ email: "mailed@example.test", teams: inWeb });
    expect((await invite()).emailed).toBe(false);
    await client.reports.saveMailServer({ host: "127.0.0.1", port: 25, security: "none", from: ADMIN.email });
    const { id, email } = await meOf(colleague);
    const made = { "mailed@example.test": await invite(), [email]: await people.createResetLink(id) };
    for (const [recipient, { emailed, link }] of Object.entries(made)) {
      expect(emailed).toBe(true);
      expect(await storedRows(api)).not.toContain(tokenOf({ link }));
      expect(await api.store.outbox.take("letter")).toMatchObject({
        to: { address: recipient },
        items: [{ text: expect.stringContaining(link) }],
      });
    }
    await client.reports.removeMailServer();
  });

  test("a reset link replaces the password and the sessions, once", async () => {
    const session = await signInAs(api, "viewer", data.id);
    const { id, email } = await meOf(session);
    const token = tokenOf(await people.createResetLink(id));
    const reset = () => api.call("POST auth/reset-password", { token, password: "a brand new password" }, {});
    expect(refusal(await join(token))).toEqual([410]);
    expect((await meOf(sessionFrom(api, await reset()))).id).toBe(id);
    expect(await statusOf("GET me", undefined, session)).toBe(401);
    expect(await statusOf("POST auth/sign-in", { email, password }, {})).toBe(401);
    expect(refusal(await reset())).toEqual([410]);
    const entries = await api.store.db.auditEntry.findMany({
      where: { targetId: id },
      orderBy: { id: "asc" },
    });
    expect(entries.map(({ action }) => action).slice(-2)).toEqual(["resetPassword", "failSignIn"]);
  });

  test("guesses count across APIs, hold off one address only, and are forgotten", async () => {
    const from = (address: string) => ({ "x-forwarded-for": address });
    const guesses = await Promise.all(
      upTo(52).map((index) =>
        (index % 2 ? api : other).call("POST auth/link", { token: "guess" }, from("192.0.2.1")),
      ),
    );
    expect(guesses.filter(({ status }) => status === 429)).toHaveLength(2);
    expect(await statusOf("POST auth/sign-in", { email: ADMIN.email, password }, from("192.0.2.1"))).toBe(
      429,
    );
    expect(refusal(await join("guess", from("192.0.2.1")))).toEqual([429]);
    expect(refusal(await join("guess", from("192.0.2.2")))).toEqual([410]);
    await api.store.db.signInCount.updateMany({ data: { resetAt: new Date(0) } });
    expect(refusal(await join("guess", from("192.0.2.1")))).toEqual([410]);
  });
});

test("each wrong current password is audited, and tries past an email's limit cost its address nothing", async () => {
  const headers = { ...(await signInAs(api, "viewer", data.id)), "x-forwarded-for": "192.0.2.3" };
  const { id } = await meOf(headers);
  const guess = { currentPassword: "not the password", newPassword: "a brand new password" };
  await api.store.db.signInCount.deleteMany();
  expect(await statusOf("POST auth/password", guess, headers)).toBe(422);
  await api.store.db.signInCount.updateMany({ data: { count: 10 } });
  for (const _ of upTo(41)) expect(await statusOf("POST auth/password", guess, headers)).toBe(429);
  expect(await statusOf("POST auth/link", { token: "guess" }, headers)).toBe(410);
  const where = { targetId: id, action: "failSignIn" };
  expect(await api.store.db.auditEntry.findMany({ where })).toMatchObject([{ actorId: id }]);
});

describe("tokens", () => {
  test("a socket reaches a team that is made later, if its token is limited to none", async () => {
    const watcher = await watch(other, { token: (await mint("service-tokens", BEARER, {})).secret });
    const task = await taskIn((await people.createTeam({ name: "Later" })).id);
    await expect.poll(() => watcher.subscribe(task.id)).toEqual({ ok: true });
  });

  test("a team's standing settings take a personal token, or a service token with the scope admin", async () => {
    const tokens = [
      await mint("tokens", asker, { scopes: ["tasks"] }),
      await mint("service-tokens", BEARER, { scopes: ["admin"] }),
      await mint("service-tokens", BEARER, { scopes: ["tasks"] }),
    ];
    const night = { hour: 7, timeZone: "UTC" };
    const answers = tokens.map(({ bearer }) => statusOf(`PUT teams/${web.id}/night`, night, bearer));
    expect(await Promise.all(answers)).toEqual([200, 200, 403]);
  });

  test("a personal token can do what both it and its holder may, as the holder stands now", async () => {
    const session = await signInAs(api, "admin");
    const { id } = await meOf(session);
    const task = await taskIn(web.id);
    const tokens = fc.record({
      scopes: fc.subarray(Scope.options, { minLength: 1 }),
      teamId: fc.constantFrom(null, web.id, data.id),
    });
    const roles = fc.constantFrom("admin", "member", "viewer", "none");
    const property = fc.asyncProperty(tokens, roles, async ({ scopes, teamId }, role) => {
      const isFull = scopes.includes("admin");
      await people.updatePerson(id, { isAdmin: true });
      const { bearer } = await mint("tokens", session, {
        scopes,
        teamIds: teamId && !isFull ? [teamId] : null,
      });
      const teams = role === "member" || role === "viewer" ? [{ teamId: web.id, role }] : [];
      await people.updatePerson(id, { isAdmin: role === "admin", teams });
      const reaches = role !== "none" && (isFull || teamId !== data.id);
      const works = async (route: string, body?: object) => (await statusOf(route, body, bearer)) === 200;
      expect([
        await works(`GET tasks/${task.id}`),
        await works(`PATCH tasks/${task.id}`, {}),
        await works("GET people"),
      ]).toEqual([
        reaches && (isFull || scopes.includes("read")),
        reaches && role !== "viewer" && (isFull || scopes.includes("tasks")),
        isFull && role === "admin",
      ]);
    });
    await fc.assert(property, { seed: 7, numRuns: 25 });
  });

  test("no token leads to a stronger one, and nobody makes one beyond their rights", async () => {
    const { bearer } = await mint("service-tokens", BEARER, { scopes: ["admin"] });
    const { id } = await meOf(asker);
    const token = { name: "More", scopes: ["read"] };
    const ways: [string, object?][] = [
      ["POST tokens", token],
      ["POST service-tokens", token],
      ["POST invitations", { email: "in@example.test", teams: inWeb }],
      [`POST people/${id}/reset-link`],
      [`PATCH people/${id}`, { isAdmin: true }],
    ];
    for (const [route, body] of ways)
      expect(refusal(await api.call(route, body, bearer)), route).toEqual([403]);
    expect(await statusOf("GET people", undefined, bearer)).toBe(200);
    expect(refusal(await api.call("POST tokens", { ...token, scopes: ["admin"] }, asker))).toEqual([
      422,
      "scopes",
    ]);
    expect(refusal(await api.call("POST tokens", { ...token, teamIds: [data.id] }, asker))).toEqual([
      422,
      "teamIds",
    ]);
    expect(
      refusal(await api.call(`DELETE tokens/${(await mint("tokens", asker, {})).id}`, undefined, colleague)),
    ).toEqual([404]);
  });

  test("a service token acts under its own id in its teams, until it is revoked or expires", async () => {
    const once = { ...BEARER, "idempotency-key": "token" };
    const token = await mint("service-tokens", once, { scopes: ["read", "tasks"], teamIds: [web.id] });
    expect((await taskIn(web.id, token.bearer)).createdBy).toEqual({ id: token.id, name: "CI" });
    expect(await taskIn(data.id, token.bearer)).toMatchObject({ status: 422 });
    expect((await people.listServiceTokens()).items[0]).toMatchObject({
      id: token.id,
      lastUsedAt: expect.any(String),
    });
    expect([await storedRows(api), ...api.logLines].join()).not.toContain(token.secret);

    const expiring = await mint("service-tokens", BEARER, {});
    const ends = [
      endOf(await watch(other, { token: token.secret })),
      endOf(await watch(other, { token: expiring.secret })),
    ];
    await api.store.db.token.update({ where: { id: expiring.id }, data: { expiresAt: new Date(0) } });
    await people.revokeServiceToken(token.id);
    expect(await Promise.all(ends)).toEqual(["io server disconnect", "io server disconnect"]);
    for (const { bearer } of [token, expiring]) expect(await statusOf("GET me", undefined, bearer)).toBe(401);
  });
});

describe("a repo that needs another approver", () => {
  const RULED = { needsOtherApprover: true };
  const ALLOW = { decision: "allow" };

  async function decisionRoute({ id }: Task, request: ApprovalRequest = COMMAND): Promise<string> {
    const approvalId = crypto.randomUUID();
    const deadline = new Date(Date.now() + 3_600_000).toISOString();
    const lease = await api.store.acquireLease(id, 600_000);
    await lease?.append([{ type: "approval.requested", data: { approvalId, request, deadline } }]);
    return `POST approvals/${approvalId}/decision`;
  }

  test("whoever asked, in any way, can deny and answer but not allow", async () => {
    const { bearer } = await mint("tokens", asker, { scopes: ["tasks", "approvals"] });
    const messaged = await taskIn(web.id, BEARER, RULED);
    await api.call(`POST tasks/${messaged.id}/messages`, { text: "And this" }, bearer);
    const source = await taskIn(web.id, BEARER, RULED);
    const fork = (await api.call<Task>(`POST tasks/${source.id}/fork`, { seq: 2 }, asker)).body;
    for (const task of [await taskIn(web.id, asker, RULED), messaged, fork]) {
      const route = await decisionRoute(task);
      for (const headers of [asker, bearer])
        expect(refusal(await api.call(route, ALLOW, headers))).toEqual([403]);
      expect(await statusOf(route, ALLOW, colleague)).toBe(200);
    }
    const own = await decisionRoute(source);
    expect([await statusOf(own, ALLOW, BEARER), await statusOf(own, { decision: "deny" }, BEARER)]).toEqual([
      403, 200,
    ]);
    const question = await decisionRoute(await taskIn(web.id, asker, RULED), {
      kind: "question",
      callId: "c",
      questions: [],
    });
    expect(await statusOf(question, ALLOW, asker)).toBe(200);
    expect(await statusOf(await decisionRoute(await taskIn(web.id, asker)), ALLOW, asker)).toBe(200);
  });

  test("an asker can tighten their task and not loosen it, and nobody can answer in advance", async () => {
    const settings = { permissions: { ask: ["Bash(make:*)"] } };
    const task = await taskIn(web.id, asker, RULED, { mode: "default", settings });
    const change = (body: object, headers = asker) => statusOf(`PATCH tasks/${task.id}`, body, headers);
    const tighter = { permissions: { ...settings.permissions, deny: ["Bash(rm:*)"] } };
    expect([await change({ mode: "acceptEdits" }), await change({ settings: {} })]).toEqual([403, 403]);
    expect([await change({ mode: "plan", settings: tighter }), await change({ mode: "dontAsk" })]).toEqual([
      200, 403,
    ]);
    expect(await change({ mode: "acceptEdits", settings: {} }, colleague)).toBe(200);

    const advance = [
      { mode: "auto" },
      { settings: { permissions: { allow: ["Bash"] } } },
      { settings: { permissions: { allowedTools: ["WebFetch(domain:pkg.example.test)"] } } },
      { settings: { permissions: { network: { allow: ["pkg.example.test"] } } } },
      { settings: { sandbox: { network: { allowedDomains: ["pkg.example.test"] } } } },
    ];
    for (const fields of advance) {
      const earlier = await taskIn(web.id, asker, {}, fields);
      await client.updateRepo(earlier.repoId, RULED);
      const made = { repoId: task.repoId, prompt: "Fix it", ...fields };
      expect([
        await change(fields, colleague),
        await statusOf("POST tasks", made, asker),
        await statusOf("POST best-of", { ...made, attempts: 2 }, asker),
        await statusOf(`POST tasks/${earlier.id}/fork`, { seq: 2 }, asker),
      ]).toEqual([422, 422, 422, 422]);
    }
  });

  test("an asker cannot widen the files that their task is confined to", async () => {
    const cases = [
      [{ write: ["/src"] }, { write: ["/src", "/"] }, 403],
      [{ read: ["/src"] }, { read: ["/src", "/"] }, 403],
      [{ read: ["/src"] }, { read: ["/src"], write: ["/"] }, 403],
      [{ read: ["/src"] }, { read: ["/src"], write: ["/src"] }, 200],
      [{}, { read: ["/src"], write: ["/docs"] }, 200],
    ] as const;
    const confined = (fileAccess: object) => ({ settings: { permissions: { fileAccess } } });
    for (const [before, after, status] of cases) {
      const { id } = await taskIn(web.id, asker, RULED, confined(before));
      expect(await statusOf(`PATCH tasks/${id}`, confined(after), asker), JSON.stringify(after)).toBe(status);
    }
  });

  test("whoever wrote a schedule's tasks has asked for them and their forks, whoever runs it", async () => {
    const { repoId } = await taskIn(web.id, BEARER, RULED);
    const [renamer, editor] = [colleague, await signInAs(api, "member", web.id)];
    const tasks = [{ repoId, prompt: "Fix it" }];
    const plan = { name: "Nightly", cron: "@daily", timeZone: "UTC", tasks };
    const { id } = (await api.call<Schedule>("POST schedules", plan, asker)).body;
    expect(await statusOf(`PATCH schedules/${id}`, { name: "Renamed", tasks }, renamer)).toBe(200);
    await api.call(`PATCH schedules/${id}`, { tasks: [{ repoId, prompt: "Fix it well" }] }, editor);
    const { batchId } = (await api.call<{ batchId: string }>(`POST schedules/${id}/firings`)).body;
    await api.store.batchRunner.advance(batchId);
    const task = (await client.batches.getBatch(batchId)).entries[0]?.task as Task;
    const fork = (await api.call<Task>(`POST tasks/${task.id}/fork`, { seq: 2 })).body;
    for (const route of [await decisionRoute(task), await decisionRoute(fork)]) {
      for (const writer of [asker, editor]) expect(await statusOf(route, ALLOW, writer)).toBe(403);
      expect(await statusOf(route, ALLOW, renamer)).toBe(200);
    }
  });

  test("an asker cannot deliver what was refused", async () => {
    const { id } = await taskIn(web.id, asker, RULED);
    await (await api.store.acquireLease(id, 600_000))?.append([
      proofFinished(),
      { type: "delivery.held", data: { commit: PROVED_COMMIT, hold: "denied" } },
      FINISHED,
    ]);
    const { bearer } = await mint("tokens", colleague, { scopes: ["tasks"] });
    const deliver = (headers: Headers) => statusOf(`POST tasks/${id}/deliver`, undefined, headers);
    expect([await deliver(asker), await deliver(bearer), await deliver(colleague)]).toEqual([403, 403, 202]);
  });
});

test("a team sees and runs only its own models, and gets a default among them", async () => {
  const earlier = await taskIn(web.id, asker);
  const [standard] = await api.store.models.list();
  const shared = await api.store.models.create({ name: "openai/shared", teamIds: [web.id, data.id] });
  await client.updateModel(standard?.id ?? "", { teamIds: [data.id] });
  const listed = async (query: string) =>
    (await api.call<Page<SavedModel>>(`GET models${query}`, undefined, asker)).body.items;
  expect(await listed("")).toMatchObject([{ name: shared.name, teamIds: [web.id] }]);
  expect(await listed(`?teamId=${web.id}`)).toMatchObject([{ name: shared.name, isDefault: true }]);
  expect(await listed(`?teamId=${data.id}`)).toEqual([]);

  const task = await taskIn(web.id, asker);
  expect([task.model, (await taskIn(data.id)).model]).toEqual([shared.name, MODEL]);
  const uses: [string, object][] = [
    ["POST tasks", { repoId: task.repoId, prompt: "Fix it", model: MODEL }],
    [`PATCH tasks/${task.id}`, { model: MODEL }],
    [`POST tasks/${earlier.id}/fork`, { seq: 2 }],
  ];
  for (const [route, body] of uses)
    expect(refusal(await api.call(route, body)), route).toEqual([422, "model"]);
  expect(refusal(await api.call(`PATCH models/${shared.id}`, { teamIds: ["made-up"] }))).toEqual([
    422,
    "teamIds",
  ]);
});
