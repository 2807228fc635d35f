import { createReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dumpDatabase, queryOnce, restoreDatabase } from "@nightjar/postgres";
import {
  type ApprovalRequest,
  type AuditEntry,
  type AuditFilterOptions,
  type Charts,
  type Dashboard,
  type Me,
  type NewEvent,
  type NewToken,
  NO_USAGE,
  NOT_RECORDED,
  type Page,
  type Repo,
  type Task,
  type Verdict,
} from "@nightjar/protocol";
import { changesBetween } from "@nightjar/store";
import { createTestDatabase } from "@nightjar/testing/database";
import { PROVED_COMMIT, proofFinished } from "@nightjar/testing/proof-fixtures";
import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { tokenOf } from "./areas/people.ts";
import {
  addRepo,
  BEARER,
  COMMAND,
  createInstallation,
  FINISHED,
  type Headers,
  MODEL,
  parkOn,
  refusal,
  signInAs,
  step,
  WORKER,
} from "./harness.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();
const { store } = api;
await addRepo(api);
const member = await signInAs(api, "member");
const me = (await api.call<Me>("GET me", undefined, member)).body;
const otherTeam = await store.db.team.create({ data: { id: "zz-other", name: "Other" } });
const outsider = await signInAs(api, "member", otherTeam.id);
const INVITATION = { email: "namesake@example.test", isAdmin: true };
const URL_OF_REPO = "https://git.example.test/team/shop.git";

async function read<Body>(path: string, query: object = {}, headers: Headers = BEARER): Promise<Body> {
  const answer = await api.call<Body>(`GET ${path}?${new URLSearchParams({ ...query })}`, undefined, headers);
  expect(answer.status, answer.text).toBe(200);
  return answer.body;
}

/** Oldest first. */
async function entries(query: object): Promise<AuditEntry[]> {
  return (await read<Page<AuditEntry>>("audit", query)).items.reverse();
}

async function lastChanges(action: string): Promise<(string | null)[][]> {
  return (await entries({ action })).at(-1)?.changes.map(({ field, from, to }) => [field, from, to]) ?? [];
}

async function ask(repoId: string, prompt: string, headers: Headers = member): Promise<Task> {
  return (await api.call<Task>("POST tasks", { repoId, prompt }, headers)).body;
}

async function finish({ id }: Task, verdict: Verdict, ...events: NewEvent[]): Promise<void> {
  const lease = await store.acquireLease(id, 600_000);
  await lease?.append([
    ...step(),
    ...events,
    { type: "turn.finished", data: { summary: "", verdict } },
    FINISHED,
  ]);
}

function pullRequest(state: "merged" | "closed"): NewEvent {
  return { type: "pullRequest.saved", data: { number: 1, url: `${URL_OF_REPO}/1`, state, draft: false } };
}

describe("the audit log", () => {
  test("holds what people did to a task once each, replays included, and outlives the task and its repo", async () => {
    const repo = await addRepo(api);
    const keyed = () => ({ ...member, "idempotency-key": "once" });
    const [task] = await Promise.all([1, 2, 3].map(() => ask(repo.id, "Mend the till", keyed())));
    const id = task?.id ?? "";
    await api.call(`PATCH tasks/${id}`, { mode: "plan", limits: { maxSteps: 500 } }, member);
    for (const _ of [1, 2]) await api.call(`POST tasks/${id}/messages`, { text: "And the receipt" }, keyed());
    for (const _ of [1, 2]) await api.call(`POST tasks/${id}/cancel`, undefined, member);
    const fork = (await api.call<Task>(`POST tasks/${id}/fork`, { seq: 2 }, member)).body;
    await api.call(`POST tasks/${fork.id}/cancel`);
    await api.call(`DELETE tasks/${id}`, undefined, member);
    expect((await api.call(`DELETE repos/${repo.id}`)).status).toBe(204);

    const all = await entries({ repoId: repo.id });
    expect(all.map(({ action, actor, target }) => [action, actor.name, target.name])).toEqual([
      ...["createTask", "updateTask", "sendMessage", "cancelTask", "forkTask", "updateTask"].map((action) => [
        action,
        "member",
        "Mend the till",
      ]),
      ["cancelTask", "Admin token", "Mend the till"],
      ["deleteTask", "member", "Mend the till"],
      ["deleteRepo", "Admin token", "shop"],
    ]);
    expect(all[0]).toMatchObject({ actor: { id: me.id }, teamId: repo.teamId, target: { kind: "task", id } });
    expect(all[0]?.changes).toContainEqual({ field: "prompt", from: null, to: "Mend the till" });
    expect(all[1]?.changes).toEqual([{ field: "mode", from: "acceptEdits", to: "plan" }]);
  });

  test("says what was approved, with which token, and what expired", async () => {
    const [allowed, overdue] = [await parkOn(api, COMMAND), await parkOn(api, COMMAND)];
    const scopes = ["approvals", "admin"];
    const token = (await api.call<NewToken>("POST service-tokens", { name: "Deploy bot", scopes })).body;
    const bearer = { authorization: `Bearer ${token.secret}` };
    await api.call(
      `POST approvals/${allowed.approvalId}/decision`,
      { decision: "allow", scope: "task" },
      bearer,
    );
    await api.call(`PATCH repos/${allowed.task.repoId}`, { name: "renamed" }, bearer);
    await store.db.approval.update({ where: { id: overdue.approvalId }, data: { deadline: new Date(0) } });
    await store.approvals.expireOverdue();

    const [entry, ...later] = await entries({ tokenId: token.id });
    expect(later).toMatchObject([{ action: "updateRepo", actor: { name: "Deploy bot" } }]);
    expect([entry?.action, entry?.changes.map(({ to }) => to)]).toEqual([
      "allowApproval",
      ["Bash", "make \uFFFD", "task", "Bash(make:*)"],
    ]);
    expect(await entries({ action: "expireApproval" })).toMatchObject([
      { actor: { name: "Nightjar" }, tokenId: null, target: { id: overdue.task.id } },
    ]);
  });

  test("records other routes once, with what changed and without secrets, and not what was refused", async () => {
    const body = {
      url: URL_OF_REPO,
      name: "till",
      credential: { type: "token", token: "hush-token" },
      variables: { name: "hush-variable" },
      settings: { permissions: { deny: ["Bash(rm:*)", "Bash(dd:*)"] } },
    };
    const create = () => api.call<Repo>("POST repos", body, { ...BEARER, "idempotency-key": "till" });
    const [{ body: repo }] = await Promise.all([create(), create(), create()]);
    const settings = { permissions: { deny: ["Bash(dd:*)"] } };
    await api.call(`PATCH repos/${repo.id}`, { name: "till", trusted: true, settings });
    await api.call(`PATCH repos/${repo.id}`, { trusted: false }, member);
    await api.call(`POST repos/${repo.id}/secrets`, { name: "NPM_TOKEN", value: "hush-secret" });
    await api.call(`DELETE repos/${repo.id}/secrets/NPM_TOKEN`);
    await api.call(`DELETE repos/${repo.id}/secrets/NPM_TOKEN`);
    await api.call("POST policy/test", { subject: "ls", repoId: repo.id });

    const all = await entries({ targetId: repo.id });
    expect(all.map(({ action }) => action)).toEqual([
      "createRepo",
      "updateRepo",
      "saveSecret",
      "deleteSecret",
    ]);
    expect(all[0]?.changes).toContainEqual({ field: "credential.token", from: null, to: NOT_RECORDED });
    expect(all[0]?.changes).toContainEqual({ field: "url", from: null, to: URL_OF_REPO });
    expect(all[1]?.changes).toEqual([
      { field: "trusted", from: "false", to: "true" },
      { field: "settings.permissions.deny", from: "Bash(rm:*)", to: null },
    ]);
    expect(all[3]?.changes).toEqual([{ field: "name", from: null, to: "NPM_TOKEN" }]);
    const rows = await queryOnce(installation.databaseUrl, "SELECT entry::text FROM audit_entries entry");
    expect(JSON.stringify(rows)).not.toMatch(/hush|long enough password/);
  });

  test("shows the new value of a command, with known secrets masked", async () => {
    const { id } = await addRepo(api);
    const value = 'hush-"quoted"-value';
    await api.call(`POST repos/${id}/secrets`, { name: "KEY", value });
    await store.repos.update(id, { setup: "login hush-unknown" });
    const checks = ["make lint", { command: `make test ${value}`, folder: "web" }];
    await api.call(`PATCH repos/${id}`, { setup: `login ${value}`, checks });
    expect(await lastChanges("updateRepo")).toEqual([
      ["setup", NOT_RECORDED, "login [secret KEY]"],
      ["checks", NOT_RECORDED, "make lint\nmake test [secret KEY] (folder: web)"],
    ]);
    for (const [kind, target, shown] of [
      ["command", `scan ${value}`, "scan [secret KEY]"],
      ["http", "https://chat.example.test/hush", "chat.example.test"],
    ]) {
      await api.call("POST hooks", { name: kind, event: "Stop", kind, target, enabled: false });
      expect(await lastChanges("createHook")).toContainEqual(["target", null, shown]);
    }
  });

  test("says which request or remote call was approved", async () => {
    const host = {
      host: "db.example.test",
      port: 443,
      private: true,
      request: { method: "PUT", path: "/a" },
    };
    const call = { ...COMMAND, tool: "mcp__db__query", input: '{"sql":"DROP"}' };
    const cases: [ApprovalRequest, string[]][] = [
      [
        { kind: "host", callId: "call", hosts: [host], neededBy: "make put" },
        ["(private) PUT db.example.test:443/a", "make put"],
      ],
      [{ ...call, preview: { kind: "text", text: "" } } as ApprovalRequest, [call.tool, call.input]],
    ];
    for (const [request, said] of cases) {
      await api.call(`POST approvals/${(await parkOn(api, request)).approvalId}/decision`, {
        decision: "deny",
      });
      expect((await lastChanges("denyApproval")).map(([, , to]) => to)).toEqual([...said, "once"]);
    }
  });

  test("keeps the email of a removed person, and that a token never expires", async () => {
    const leaver = (await api.call<Me>("GET me", undefined, await signInAs(api, "viewer"))).body;
    await api.call(`DELETE people/${leaver.id}`);
    expect(await lastChanges("removePerson")).toEqual([["email", null, leaver.email]]);
    const token = tokenOf((await api.call<{ link: string }>("POST invitations", INVITATION)).body);
    await api.call("POST auth/join", { token, name: "member", password: "a long enough password" }, {});
    expect(await lastChanges("join")).toEqual([["email", null, INVITATION.email]]);
    const { actors } = await read<AuditFilterOptions>("audit/filters");
    expect(actors).toContainEqual({ id: me.id, name: `member ${me.id?.slice(-4)}` });
    await api.call("POST service-tokens", { name: "Lasting", scopes: ["admin"], expiresInDays: null });
    expect(await lastChanges("createServiceToken")).toContainEqual(["expiresAt", null, "never"]);
  });

  test.each([
    ["teamIds", [], null, null, "(every team)"],
    ["teamIds", ["a"], null, "a", "(every team)"],
    ["teamIds", null, ["a"], "(every team)", "a"],
    ["teamIds", null, [], "(every team)", null],
    ["allowedTools", undefined, [], null, "(empty list)"],
    ["allowedTools", [], undefined, "(empty list)", "(not set)"],
    ["allowedTools", ["Read"], undefined, "Read", "(not set)"],
  ])("tells no list from an empty one: %s from %j to %j", (field, before, after, from, to) => {
    expect(changesBetween({ [field]: before }, { [field]: after })).toEqual([{ field, from, to }]);
  });

  test("no text under an unknown name is recorded, however it is nested", () => {
    const plain = fc.constantFrom("name", "settings", "teams", "url", "0");
    const wrap = (inner: unknown, [name, inList]: [string, boolean]) => ({
      [name]: inList ? [[inner], inner] : inner,
    });
    const layers = fc.array(fc.tuple(plain, fc.boolean()), { maxLength: 3 });
    const other = fc.dictionary(plain, fc.jsonValue({ maxDepth: 2 }));
    fc.assert(
      fc.property(layers, layers, other, (below, above, before) => {
        const fields = above.reduce<object>(wrap, { novel: below.reduce<unknown>(wrap, "hush") });
        const changes = [changesBetween(before, fields), changesBetween(fields, before)];
        expect(JSON.stringify(changes)).not.toContain("hush");
      }),
      { seed: 7, numRuns: 500 },
    );
    const misleading = {
      auth: "hush",
      credential: ["hush"],
      name: { name: "hush" },
      headers: { name: "hush" },
    };
    expect(JSON.stringify(changesBetween({}, misleading))).not.toContain("hush");
    expect(changesBetween({}, { url: "https://me:hush@chat.example.test/hush?hush" })).toEqual([
      { field: "url", from: null, to: "chat.example.test" },
    ]);
  });

  test("a change that cannot be recorded is not reported as a success, and a replay records it", async () => {
    const create = () =>
      api.call("POST repos", { url: URL_OF_REPO, name: "late" }, { ...BEARER, "idempotency-key": "late" });
    await store.db.$executeRaw`ALTER TABLE audit_entries ADD CONSTRAINT broken CHECK (false) NOT VALID`;
    const failed = await create();
    await store.db.$executeRaw`ALTER TABLE audit_entries DROP CONSTRAINT broken`;
    expect([refusal(failed), (await create()).status]).toEqual([[500], 201]);
    expect(await entries({ q: "create repo late" })).toHaveLength(1);
  });

  test("is searched by words and times, in pages, and exported safely for a spreadsheet", async () => {
    const names = ['=HYPERLINK("x")', "+1;=2", '@Ünï, "q"\nline', "-3", "\t=4"];
    const actor = { id: "gone", name: "Former member" };
    const record = (name: string) =>
      store.audit.record({ actor, action: "renameThing", target: { kind: "thing", name } });
    for (const name of names) await record(name);
    const all = await entries({ actorId: "gone" });
    expect((await entries({ q: "UNI former ren" })).map(({ id }) => id)).toEqual([all[2]?.id]);
    const at = all[2]?.at ?? "";
    expect(await entries({ actorId: "gone", from: at })).toEqual(all.filter((entry) => entry.at >= at));
    expect(await entries({ actorId: "gone", to: at })).toEqual(all.filter((entry) => entry.at < at));
    expect(await entries({ actorId: "gone", after: all[2]?.id })).toEqual(all.slice(0, 2));
    expect(await read("audit/filters")).toMatchObject({
      actors: expect.arrayContaining([actor]),
      actions: expect.arrayContaining(["renameThing"]),
    });

    for (let count = 0; count < 20; count++)
      await Promise.all(Array.from({ length: 50 }, () => record("more")));
    const exported = async (format: string) =>
      (await api.call(`GET audit/export?actorId=gone&format=${format}`)).text;
    const lines = (await exported("jsonl")).trimEnd().split("\n");
    expect([lines.length, lines.slice(-5).map((line) => JSON.parse(line))]).toEqual([1005, all.toReversed()]);
    const csv = await exported("csv");
    const rows = parse<Record<string, string>>(csv, { bom: true, columns: true }).reverse();
    expect([csv[0], rows.length]).toEqual(["\uFEFF", 1005]);
    expect(rows.slice(0, 5).map((row) => row["target.name"])).toEqual(names.map((name) => `'${name}`));
    for (const path of ["audit", "audit/filters", "audit/export?format=csv"])
      expect(refusal(await api.call(`GET ${path}`, undefined, member))).toEqual([403]);
  });

  test("Postgres refuses to change it, also after a backup is restored", async () => {
    const [folder, copy] = [await mkdtemp(join(tmpdir(), "nightjar-audit-")), await createTestDatabase()];
    onTestFinished(async () => void (await Promise.all([copy.drop(), rm(folder, { recursive: true })])));
    await store.audit.record({
      actor: { id: null, name: "Admin" },
      action: "backUp",
      target: { kind: "service" },
    });
    const { signal } = new AbortController();
    await dumpDatabase(installation.databaseUrl, join(folder, "dump"), signal);
    await restoreDatabase(copy.url, createReadStream(join(folder, "dump")), signal);

    const everything = "SELECT * FROM audit_entries ORDER BY id";
    expect(await queryOnce(copy.url, everything)).toEqual(
      await queryOnce(installation.databaseUrl, everything),
    );
    for (const url of [installation.databaseUrl, copy.url]) {
      for (const sql of [
        "UPDATE audit_entries SET action = ''",
        "DELETE FROM audit_entries",
        "TRUNCATE audit_entries",
      ])
        await expect(queryOnce(url, sql)).rejects.toThrow("append-only");
    }
  });
});

describe("the dashboard", () => {
  test("the list is searched and filtered within the caller's teams", async () => {
    const { id: repoId } = await addRepo(api);
    const first = await ask(repoId, "Café checkout\nIt's in cart_total.ts");
    const second = await ask(repoId, "修复购物车 checkout", BEARER);
    await finish(first, "verified");
    const found = async (query: object, headers?: Headers) =>
      (await read<Page<Task>>("tasks", { repoId, ...query }, headers)).items.map(({ id }) => id);

    for (const query of [
      ...["CAFE", "check tot", "cart_total.ts", "it's", first.branch].map((q) => ({ q })),
      { verdict: "verified" },
      { userId: me.id },
      { model: MODEL, status: "finished" },
      { to: second.createdAt },
      { q: "checkout", after: second.id },
    ])
      expect(await found(query, member), JSON.stringify(query)).toEqual([first.id]);
    for (const query of [{ q: "购物" }, { from: second.createdAt }, { q: "checkout", limit: 1 }])
      expect(await found(query)).toEqual([second.id]);
    for (const q of ["absent", "%", "' | !\\:*"]) expect(await found({ q })).toEqual([]);
    expect(await found({ q: "checkout" }, outsider)).toEqual([]);

    await api.call(`DELETE tasks/${first.id}`);
    const facts = await queryOnce(
      installation.databaseUrl,
      `SELECT words FROM task_facts WHERE id = '${first.id}'`,
    );
    expect(facts).toEqual([{ words: null }]);
  });

  test("lists the tasks that wait for a person, without those that go on by themselves", async () => {
    const { id: repoId } = await addRepo(api);
    const later = new Date(Date.now() + 3_600_000).toISOString();
    const waits = [
      ["notStarted"],
      ["dependency"],
      ["budget", later],
      ["budget"],
      ["approval", later],
    ] as const;
    for (const [code, resumeAt] of waits) {
      const task = await ask(repoId, resumeAt ? `${code} until later` : code);
      const data = { status: "waiting", reason: { code, message: "Waiting." }, resumeAt } as const;
      const lease = await store.acquireLease(task.id, 600_000);
      await lease?.release([{ type: "status.changed", data }], task.lastSeq);
    }
    const { items } = await read<Page<Task>>("tasks", { repoId, waitingFor: "person" }, member);
    expect(items.map(({ title }) => title)).toEqual(["approval until later", "budget"]);
  });

  test("charts keep a revoked token's name, a branch's verdict, and the model that compacted", async () => {
    const { id: repoId } = await addRepo(api);
    const token = (await api.call<NewToken>("POST service-tokens", { name: "CI", scopes: ["admin"] })).body;
    const task = await ask(repoId, "Chart it", { authorization: `Bearer ${token.secret}` });
    const sizes = { summary: "", throughSeq: 2, tokensBefore: 2, tokensAfter: 1 };
    await finish(
      task,
      "failing",
      {
        type: "context.compacted",
        data: { ...sizes, model: "openai/spare", usage: { ...NO_USAGE, usd: 2 } },
      },
      proofFinished({ verdict: "failing" }),
      {
        type: "delivery.finished",
        data: { branch: "b", commit: PROVED_COMMIT, tree: PROVED_COMMIT, files: [] },
      },
    );
    await api.call(`POST tasks/${task.id}/messages`, { text: "Try again" });
    await api.call(`POST tasks/${task.id}/cancel`);
    await api.call(`DELETE service-tokens/${token.id}`);
    const groupsBy = async (by: string) => (await read<Charts>("insights", { repoId, by })).groups;
    expect(await groupsBy("person")).toMatchObject([{ name: "CI (removed)", total: { failing: 1 } }]);
    expect(await groupsBy("model")).toMatchObject([
      { name: MODEL },
      { name: "openai/spare", total: { usd: 2 } },
    ]);
  });

  test("counts the open tasks of the caller's teams, and free slots", async () => {
    const { id: repoId } = await store.repos.create({
      name: "other",
      url: URL_OF_REPO,
      teamId: otherTeam.id,
    });
    const tasks = [];
    for (const prompt of "abcde") tasks.push(await ask(repoId, prompt, outsider));
    await store.acquireLease(tasks[0]?.id ?? "", 600_000);
    await store.workers.report(WORKER);
    expect(await read<Dashboard>("dashboard", {}, outsider)).toMatchObject({
      running: { count: 1, oldest: [{ title: "a" }] },
      queued: { count: 4, oldest: [{ title: "b" }, { title: "c" }, { title: "d" }] },
      waiting: { count: 0, oldest: [] },
      workers: [{ hostname: "box", slots: 4, freeSlots: 3 }],
    });
    expect(await read("insights/filters", {}, outsider)).toEqual({
      people: [{ id: expect.not.stringContaining(me.id ?? ""), name: "member" }],
      models: [MODEL],
      batches: [],
    });
  });

  test("charts sum each group's figures in the viewer's days, across a change of the clocks", async () => {
    const { id: repoId } = await addRepo(api);
    // In Berlin, 29 March 2026 has 23 hours.
    const plans = [
      ["2026-03-28T22:45:00Z", "verified", [pullRequest("merged")]],
      ["2026-03-28T23:00:00Z", "failing", [pullRequest("closed")]],
      ["2026-03-29T21:45:00Z", "verified", []],
      ["2026-03-29T22:00:00Z", "review", []],
    ] as const;
    for (const [at, verdict, events] of plans) {
      const task = await ask(repoId, "Chart it");
      await finish(task, verdict, ...events);
      await store.db.taskFacts.update({ where: { id: task.id }, data: { createdAt: at } });
      await store.db.spend.updateMany({ where: { taskId: task.id }, data: { at } });
    }
    const query = { from: "2026-03-28", to: "2026-03-29", timeZone: "Europe/Berlin" };
    expect(await read<Charts>("insights", { ...query, by: "person" }, member)).toMatchObject({
      periods: ["2026-03-28", "2026-03-29"],
      groups: [{ id: me.id, name: "member", total: { tasks: 3, usd: 0.75, review: 0 } }],
      series: [
        {
          points: [
            { tasks: 1, usd: 0.25, verified: 1, merged: 1, closed: 0, ended: 1 },
            { tasks: 2, usd: 0.5, verified: 1, failing: 1, merged: 0, closed: 1, ended: 2 },
          ],
        },
      ],
    });
    const year = await read<Charts>("insights", {
      from: "2026-01-01",
      to: "2026-06-30",
      timeZone: "Asia/Calcutta",
    });
    expect([year.interval, year.periods.slice(0, 2), year.groups[0]?.name]).toEqual([
      "week",
      ["2026-01-01", "2026-01-05"],
      MODEL,
    ]);
    const month = await read<Charts>("insights", { ...query, interval: "month" });
    expect([month.periods, month.series[0]?.points[0]?.tasks]).toEqual([["2026-03-28"], 3]);
    expect((await read<Charts>("insights", query, outsider)).groups).toEqual([]);
    for (const [bad, refused] of [
      ["timeZone=Mars/Base", [400, "timeZone"]],
      ["from=2026-02-30", [400, "from"]],
      ["from=2026-02-02&to=2026-02-01", [422, "from"]],
      ["from=2001-01-01", [422, "from"]],
      ["to=0001-01-01", [422, "to"]],
    ] as const)
      expect(refusal(await api.call(`GET insights?${bad}`))).toEqual(refused);
  });

  test("a stored task gets the same facts at the next start, in which waiting is not running", async () => {
    const { task, approvalId } = await parkOn(api, COMMAND);
    await api.call(`POST approvals/${approvalId}/decision`, { decision: "deny" });
    await finish(task, "noChange");
    const where = { id: task.id };
    const [projected, audited] = [
      await store.db.taskFacts.findUnique({ where }),
      await entries({ targetId: task.id }),
    ];
    expect(projected).toMatchObject({ status: "finished", verdict: "noChange", approvals: 1 });
    await store.db.taskFacts.delete({ where });
    // Queued, running, waiting, queued, running and finished, a minute apart.
    await store.db.$executeRaw`
      UPDATE events SET at = to_timestamp(60 * (
        SELECT count(*) FROM events e WHERE e."taskId" = events."taskId" AND e.type = events.type AND e.seq < events.seq
      )) WHERE "taskId" = ${task.id} AND type = 'status.changed'`;

    await installation.addApi();
    await expect
      .poll(() => store.db.taskFacts.findUnique({ where }))
      .toEqual({ ...projected, runMs: 120_000 });
    expect(await entries({ targetId: task.id })).toEqual(audited);
  });
});
