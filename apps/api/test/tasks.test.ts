import { hash, randomUUID } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  type Approval,
  type ApprovalRequest,
  NO_USAGE,
  type Page,
  type Repo,
  type Task,
  type TaskEvent,
} from "@nightjar/protocol";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startModelServer } from "@nightjar/testing/model-server";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import {
  type ApiNode,
  addRepo,
  addTask,
  BEARER,
  COMMAND,
  createInstallation,
  FINISHED,
  MODEL,
  metric,
  notices,
  parkOn,
  refusal,
  runTask,
  signInAs,
  step,
  storedRows,
} from "./harness.ts";
import { upTo } from "./sockets.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const [api, other] = [await installation.addApi(), await installation.addApi()];
const member = await signInAs(api, "member");

async function eventsOf(id: string, after = 0): Promise<TaskEvent[]> {
  return (await api.call<Page<TaskEvent>>(`GET tasks/${id}/events?after=${after}`)).body.items;
}

/** Events 5 to 7 are one step, 8 is another, and 9 ends the task. */
async function finishedTask(): Promise<Task> {
  const { task, lease } = await runTask(api);
  await lease.release([...step(["a", "b"]), ...step(), FINISHED], task.lastSeq);
  return task;
}

describe("a task", () => {
  test("is made with its defaults, logged and queued", async () => {
    const repo = await addRepo(api);
    const made = await api.call<Task>("POST tasks", {
      repoId: repo.id,
      prompt: "Fix the cart",
      limits: { maxUsd: 2 },
    });
    expect(made.status).toBe(201);
    expect(made.body).toMatchObject({
      ...{ status: "queued", reason: null, verdict: null, usage: NO_USAGE, teamId: repo.teamId },
      ...{ mode: "acceptEdits", model: MODEL, limits: { maxSteps: 500, maxMinutes: 240, maxUsd: 2 } },
      branch: expect.stringMatching(/^nightjar\/fix-the-cart-\w+$/),
      createdAt: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    });
    expect((await other.call(`GET tasks/${made.body.id}`)).body).toEqual(made.body);
    const envelope = { agentId: "root", turn: 1, version: 1, at: expect.any(String) };
    expect(await eventsOf(made.body.id)).toMatchObject(
      ["task.created", "message.sent", "status.changed"].map((type, index) => ({
        ...envelope,
        type,
        seq: index + 1,
      })),
    );
    expect(await api.store.queue.waitingTaskIds()).toContain(made.body.id);
  });

  test("takes new limits, mode and approval deadline, and keeps what was not named", async () => {
    const { task, approvalId } = await parkOn(api, COMMAND);
    const changes = { mode: "dontAsk", limits: { maxSteps: 7 }, approvalTimeoutMinutes: 5 };
    const { body } = await api.call(`PATCH tasks/${task.id}`, changes);
    expect(body).toMatchObject({ ...changes, limits: { maxSteps: 7, maxMinutes: 240 }, status: "queued" });
    const { createdAt, deadline } = (await api.call<Approval>(`GET approvals/${approvalId}`)).body;
    expect(Date.parse(deadline) - Date.parse(createdAt)).toBe(300_000);
  });

  test("that runs is steered, compacted and cancelled through its log, and cannot be retried or rewound", async () => {
    const { task, lease } = await runTask(api);
    await lease.read();
    expect(refusal(await api.call(`POST tasks/${task.id}/retry`))).toEqual([409]);
    expect(refusal(await api.call(`POST tasks/${task.id}/rewind`, { seq: 1 }))).toEqual([409]);
    for (const [command, body] of [["messages", { text: "Use tabs" }], ["compact"], ["cancel"]]) {
      const answer = await api.call(`POST tasks/${task.id}/${command}`, body);
      expect(answer).toMatchObject({ status: 202, body: { status: "running", turn: 1 } });
    }
    const types = (await lease.read()).map(({ type }) => type);
    expect(types).toEqual(["message.sent", "compaction.requested", "cancel.requested"]);
  });

  test("that has ended ignores a cancel, and goes on after a message", async () => {
    const { id, branch } = await finishedTask();
    expect((await api.call(`POST tasks/${id}/cancel`)).body).toMatchObject({
      status: "finished",
      lastSeq: 9,
    });
    const { body } = await api.call(`POST tasks/${id}/messages`, { text: "And the docs" });
    expect(body).toMatchObject({ status: "queued", turn: 2, branch });
  });

  test("is rewound to the end of the step that holds the event, and keeps its log and spend", async () => {
    const { id } = await finishedTask();
    const before = await eventsOf(id);
    const answer = await api.call(`POST tasks/${id}/rewind`, { seq: 5, text: "Another way" });
    expect(answer).toMatchObject({
      status: 200,
      body: { id, status: "queued", verdict: null, usage: { usd: 0.5 } },
    });
    expect(await eventsOf(id)).toMatchObject([
      ...before,
      { type: "task.rewound", data: { toSeq: 7 } },
      { type: "status.changed" },
      { type: "message.sent", data: { text: "Another way" } },
    ]);
  });

  test("is forked into one with its own branch and spend, and is itself left alone", async () => {
    const source = await finishedTask();
    const before = await eventsOf(source.id);
    const { status, body: fork } = await api.call<Task>(`POST tasks/${source.id}/fork`, { seq: 6 });
    expect([status, fork]).toMatchObject([201, { forkedFrom: source.id, status: "queued", usage: NO_USAGE }]);
    expect(fork.branch).not.toBe(source.branch);
    expect((await eventsOf(fork.id)).slice(0, 8)).toMatchObject([
      ...before.slice(0, 7),
      { type: "task.forked" },
    ]);
    expect(await eventsOf(source.id)).toEqual(before);
  });
});

describe("Idempotency-Key", () => {
  const withKey = (key: string = randomUUID()) => ({ ...BEARER, "idempotency-key": key });

  test("repeats at once on two APIs, and a repeat later, make one thing and get one answer", async () => {
    const modelServer = await startModelServer(() => ({}));
    onTestFinished(() => modelServer.close());
    const { id, repoId } = await finishedTask();
    const { db } = api.store;
    const logged = (type: string) => () => db.event.count({ where: { taskId: id, type } });
    const repo = { url: "git@git.example.test:a.git", credential: { type: "deployKey" } };
    const cases: [string, object | undefined, () => Promise<number>][] = [
      ["models", { name: "openai/once", url: modelServer.url }, () => db.model.count()],
      ["repos", repo, () => db.repo.count()],
      ["repos/{id}/rehearsals", undefined, () => db.task.count()],
      ["tasks", { repoId, prompt: "Once" }, () => db.task.count()],
      ["best-of", { repoId, prompt: "Once", attempts: 2 }, async () => (await db.task.count()) / 2],
      ["tasks/{id}/fork", { seq: 5 }, () => db.task.count()],
      ["tasks/{id}/rewind", { seq: 5 }, logged("task.rewound")],
      ["tasks/{id}/messages", { text: "Once" }, logged("message.sent")],
      ["tasks/{id}/compact", undefined, logged("compaction.requested")],
      ["tasks/{id}/retry", undefined, logged("retry.requested")],
      ["tasks/{id}/deliver", undefined, logged("delivery.requested")],
      ["tasks/{id}/update-from-base", undefined, logged("update.requested")],
      ["tasks/{id}/reviews", { text: "Once more", comments: [] }, logged("message.sent")],
      ["tasks/{id}/cancel", undefined, logged("cancel.requested")],
    ];

    const headers = withKey();
    for (const [path, body, count] of cases) {
      if (path.endsWith("retry")) {
        const lease = await api.store.acquireLease(id, 600_000);
        await lease?.release([{ type: "status.changed", data: { status: "failed", reason: null } }], 99);
      }
      if (path.endsWith("update-from-base")) {
        const lease = await api.store.acquireLease(id, 600_000);
        const data = { branch: "nightjar/a", commit: "a".repeat(40), tree: "b".repeat(40), files: [] };
        const checkpoint = { tree: data.tree, head: null, headBranch: null, leftOut: [], files: [] };
        const saved = { ...checkpoint, cause: "turn", packBlobId: null, patchBlobId: null } as const;
        await lease?.release(
          [{ type: "checkpoint.saved", data: saved }, { type: "delivery.finished", data }, FINISHED],
          99,
        );
      }
      if (path.endsWith("deliver")) {
        const lease = await api.store.acquireLease(id, 600_000);
        const data = { commit: "a".repeat(40), hold: "denied" } as const;
        await lease?.release([{ type: "delivery.held", data }, FINISHED], 99);
      }
      const route = `POST ${path.replace("{id}", path.startsWith("repos") ? repoId : id)}`;
      const send = (node: ApiNode) => node.call(route, body, headers);
      const before = await count();
      const answers = [...(await Promise.all([api, other, api, other].map(send))), await send(other)];
      expect(new Set(answers.map(({ status, text }) => `${status} ${text}`)).size, path).toBe(1);
      expect([answers[0]?.status, await count()], path).toEqual([
        expect.toBeOneOf([200, 201, 202]),
        before + 1,
      ]);
    }
  });

  test("more repeats at once than there are database connections all finish, and the task is queued", async () => {
    const [body, headers] = [{ repoId: (await addRepo(api)).id, prompt: "Once" }, withKey()];
    const answers = await Promise.all(upTo(30).map(() => api.call<Task>("POST tasks", body, headers)));
    const { items } = await api.store.tasks.list({ repoId: body.repoId, limit: 50 });
    expect(items).toHaveLength(1);
    expect(answers.map(({ body }) => body.id)).toEqual(Array(30).fill(items[0]?.id));
    expect(await api.store.queue.waitingTaskIds()).toContain(items[0]?.id);
  });

  test("a key is bound to its body and its caller, and a refusal does not use it up", async () => {
    const { id: repoId } = await addRepo(api);
    const headers = withKey("bound");
    const before = await storedRows(api);
    expect(refusal(await api.call("POST tasks", { repoId: "made-up", prompt: "A" }, headers))).toEqual([
      422,
      "repoId",
    ]);
    expect(await storedRows(api)).toBe(before);

    const made = await api.call<Task>("POST tasks", { repoId, prompt: "A" }, headers);
    expect((await api.call("POST tasks", { prompt: "A", repoId }, headers)).body).toEqual(made.body);
    expect(refusal(await api.call("POST tasks", { repoId, prompt: "B" }, headers))).toEqual([
      422,
      "Idempotency-Key",
    ]);
    const theirs = await api.call(
      "POST tasks",
      { repoId, prompt: "A" },
      { ...member, "idempotency-key": "bound" },
    );
    expect(theirs.body).toMatchObject({ createdBy: { name: "member" } });
  });

  test("a key is forgotten after a day", async () => {
    const [body, headers] = [{ repoId: (await addRepo(api)).id, prompt: "Nightly" }, withKey()];
    const first = await api.call<Task>("POST tasks", body, headers);
    await api.store.db.idempotencyKey.updateMany({
      data: { createdAt: new Date(Date.now() - 25 * 3_600_000) },
    });
    const second = await api.call<Task>("POST tasks", body, headers);
    expect([second.status, second.body.id === first.body.id]).toEqual([201, false]);
  });
});

describe("pages", () => {
  async function readAll<Item>(path: string, betweenPages?: () => Promise<unknown>): Promise<Item[]> {
    let { body } = await api.call<Page<Item>>(`GET ${path}`);
    const items = [...body.items];
    while (body.next !== null) {
      await betweenPages?.();
      ({ body } = await api.call<Page<Item>>(`GET ${path}&after=${body.next}`));
      expect(body.items).not.toEqual([]);
      items.push(...body.items);
    }
    return items;
  }

  test("tasks come newest first, each once while more are made, and can be filtered", async () => {
    const { id: repoId } = await addRepo(api);
    const add = async () => (await api.call<Task>("POST tasks", { repoId, prompt: "Page" })).body;
    const made: Task[] = [];
    for (const _ of upTo(6)) made.unshift(await add());
    expect(await readAll(`tasks?repoId=${repoId}&limit=2`, add)).toEqual(made);
    const { body: cancelled } = await api.call(`POST tasks/${made[3]?.id}/cancel`);
    expect(await readAll(`tasks?repoId=${repoId}&status=cancelled`)).toEqual([cancelled]);
  });

  test("repos, models and approvals read one at a time are the whole list", async () => {
    await Promise.all([
      parkOn(api, COMMAND),
      parkOn(api, COMMAND),
      api.store.models.create({ name: "openai/page" }),
    ]);
    for (const list of ["repos", "models", "approvals"]) {
      const whole = await readAll(`${list}?limit=200`);
      expect(whole.length).toBeGreaterThan(1);
      expect(await readAll(`${list}?limit=1`)).toEqual(whole);
    }
  });

  test("events run from 1 without gaps, while a worker and two APIs append at once", async () => {
    const { task, lease } = await runTask(api);
    const messages = [api, other, api, other].map((node) =>
      node.call(`POST tasks/${task.id}/messages`, { text: "A" }),
    );
    await Promise.all([lease.append(notices(1200)), ...messages]);
    const events = await readAll<TaskEvent>(`tasks/${task.id}/events?limit=302`);
    expect(events.map(({ seq }) => seq)).toEqual(upTo(1208));
    expect([(await eventsOf(task.id)).length, await eventsOf(task.id, 5000)]).toEqual([1000, []]);
  });
});

describe("files", () => {
  test("the diff is served byte for byte, so git applies it, with binary, Latin-1 and CRLF files", async () => {
    const repo = await createRepo({ "gone.txt": "a\n", "dos.txt": "a\r\nb\r\n" });
    onTestFinished(() => repo.remove());
    const files = {
      "gone.txt": null,
      "dos.txt": "a\r\nc",
      "é.txt": Buffer.from("caf\xe9\n", "latin1"),
      bin: "\0\x01",
    };
    await repo.commit(files, "Change", "changed");
    const patch = join(repo.path, ".git/task.patch");
    await repo.git("diff", "--binary", `--output=${patch}`, "main", "changed");
    const { task, lease } = await runTask(api);
    expect(await api.call(`GET tasks/${task.id}/diff`)).toMatchObject({ status: 200, text: "" });
    await lease.saveDiff(await readFile(patch));

    const { headers, bytes } = await other.call(`GET tasks/${task.id}/diff`);
    await writeFile(patch, bytes);
    await repo.git("apply", "--index", patch);
    expect(headers["content-type"]).toBe("text/x-diff");
    expect(await repo.git("write-tree")).toBe(await repo.git("rev-parse", "changed^{tree}"));
  });

  test.each([
    ["a page", "<!doctype html><script>alert(1)</script>", "text/plain; charset=utf-8"],
    ["an SVG", '<?xml version="1.0"?><svg onload="alert(1)"/>', "text/plain; charset=utf-8"],
    ["a PDF", "%PDF-1.7\n\xff\0", "application/octet-stream"],
    ["a GIF", "GIF89a\x01\0\x01\0\0\0\0;", "image/gif"],
    ["nothing", "", "text/plain; charset=utf-8"],
  ])("a blob that holds %s cannot run as a page, and belongs to its task", async (_what, content, type) => {
    const { task, lease } = await runTask(api);
    const bytes = Buffer.from(content, "latin1");
    const id = hash("sha256", bytes);
    await lease.append(notices(1), [{ id, bytes }]);
    const answer = await api.call(`GET tasks/${task.id}/blobs/${id}`);
    expect(answer.bytes).toEqual(bytes);
    expect(answer.headers).toMatchObject({
      "content-type": type,
      "x-content-type-options": "nosniff",
      "content-security-policy": expect.stringMatching(/^default-src 'none';(?!.*-src)/),
    });
    expect(refusal(await api.call(`GET tasks/${(await addTask(api)).id}/blobs/${id}`))).toEqual([404]);
  });

  test("the export is the task and then each event, one a line, whatever the events hold", async () => {
    const { task, lease } = await runTask(api);
    await lease.append(notices(250, "two\nlines \0 \ud83d 😀"));
    const { headers, text } = await api.call(`GET tasks/${task.id}/export`);
    expect(headers["content-disposition"]).toBe(`attachment; filename="nightjar-${task.id}.jsonl"`);
    expect(text.split(/(?<=\n)/).map((line) => JSON.parse(line))).toEqual([
      (await api.call(`GET tasks/${task.id}`)).body,
      ...(await eventsOf(task.id)),
    ]);
  });
});

describe("approvals", () => {
  const decide = (id: string, body: object, node = api, headers: Record<string, string> = BEARER) =>
    node.call<Approval>(`POST approvals/${id}/decision`, body, headers);
  const ALLOW = { decision: "allow" };
  const hostRequest = (isPrivate: boolean): ApprovalRequest => ({
    ...{ kind: "host", callId: null, neededBy: "make" },
    hosts: [{ host: "pkg.test", port: 8443, private: isPrivate }],
  });

  test.each([
    ["cancel", undefined],
    ["rewind", { seq: 2 }],
  ])("a %s voids one", async (command, body) => {
    const { task, approvalId } = await parkOn(api, COMMAND);
    await api.call(`POST tasks/${task.id}/${command}`, body);
    expect(refusal(await decide(approvalId, ALLOW))).toEqual([409]);
    expect((await api.call(`GET approvals/${approvalId}`)).body).toMatchObject({ status: "void" });
  });

  test.each([
    [COMMAND, { permissions: { allow: ["Bash(make:*)"] } }],
    [hostRequest(false), { sandbox: { network: { allowedDomains: ["pkg.test:8443"] } } }],
  ])("scope repo needs an admin, and joins the repo's settings (%#)", async (request, settings) => {
    const { task, approvalId } = await parkOn(api, request);
    expect(refusal(await decide(approvalId, { ...ALLOW, scope: "repo" }, api, member))).toEqual([403]);
    expect((await decide(approvalId, { ...ALLOW, scope: "repo" })).status).toBe(200);
    expect((await api.call<Repo>(`GET repos/${task.repoId}`)).body.settings).toEqual(settings);
  });

  test("only an admin allows a private host, and anyone may refuse one", async () => {
    const { approvalId } = await parkOn(api, hostRequest(true));
    expect(refusal(await decide(approvalId, ALLOW, api, member))).toEqual([403]);
    expect((await decide(approvalId, { decision: "deny" }, api, member)).body.status).toBe("denied");
  });

  test("an allowed host lasts for the task, and its decision says so", async () => {
    for (const [request, scope] of [
      [ALLOW, "task"],
      [{ ...ALLOW, scope: "once" }, "task"],
      [{ decision: "deny" }, "once"],
    ] as const) {
      const { approvalId } = await parkOn(api, hostRequest(false));
      expect((await decide(approvalId, request)).body.decision?.scope).toBe(scope);
    }
  });

  test("a call that no rule could cover is allowed once, whatever scope was asked for", async () => {
    const { task, approvalId } = await parkOn(api, { ...COMMAND, rules: [] });
    const { body } = await decide(approvalId, { ...ALLOW, scope: "repo" });
    expect(body).toMatchObject({ status: "allowed", decision: { scope: "once" } });
    expect((await api.call<Repo>(`GET repos/${task.repoId}`)).body.settings).toEqual({});
  });

  test("allowing a plan sets a mode that the task may have, and only while it is in plan mode", async () => {
    const { task, approvalId } = await parkOn(api, { kind: "plan", callId: "call", plan: "Mend it." });
    const modeNow = async () => (await api.call<Task>(`GET tasks/${task.id}`)).body.mode;
    expect(refusal(await decide(approvalId, ALLOW))).toEqual([409]);
    await api.call(`PATCH tasks/${task.id}`, { mode: "plan" });
    for (const fields of [
      { mode: "plan" },
      { mode: "bypassPermissions" },
      { decision: "deny", mode: "auto" },
    ])
      expect(refusal(await decide(approvalId, { ...ALLOW, ...fields }))).toEqual([422, "mode"]);
    expect(await modeNow()).toBe("plan");
    expect((await decide(approvalId, { ...ALLOW, mode: "auto" })).body.decision?.mode).toBe("auto");
    expect(await modeNow()).toBe("auto");
  });

  test("a decision must suit the kind, and a question needs exactly its answers", async () => {
    const questions = [{ question: "Tabs?", header: "Style", options: [], multiSelect: false }];
    const question = (await parkOn(api, { kind: "question", callId: "call", questions })).approvalId;
    const command = (await parkOn(api, { ...COMMAND, rules: [] })).approvalId;
    const answers = { "Tabs?": "Yes" };
    const cases: [string, object, string][] = [
      [command, { answers }, "answers"],
      [command, { mode: "default" }, "mode"],
      [command, { decision: "deny", scope: "repo" }, "scope"],
      [question, {}, "answers"],
      [question, { answers: { ...answers, "Spaces?": "No" } }, "answers"],
      [question, { decision: "deny", answers: { "\0": "No" } }, "answers"],
    ];
    for (const [id, fields, field] of cases)
      expect(refusal(await decide(id, { ...ALLOW, ...fields }))).toEqual([422, field]);
    expect((await decide(question, { ...ALLOW, answers })).body.decision?.answers).toEqual(answers);
  });
});

describe("a base branch", () => {
  const failed = { type: "status.changed", data: { status: "failed", reason: null } } as const;

  test("can be corrected while no worker holds it, and a fork keeps the correction", async () => {
    const { task, lease } = await runTask(api);
    const change = (body: object) => api.call<Task>(`PATCH tasks/${task.id}`, body);
    expect(refusal(await change({ baseBranch: "main" }))).toEqual([409]);
    await lease.release([failed], task.lastSeq);
    expect(refusal(await change({ baseBranch: "a b" }))).toEqual([400, "baseBranch"]);
    await change({ baseBranch: "release" });
    expect((await change({ mode: "default" })).body.baseBranch).toBe("release");
    expect((await api.call<Task>(`POST tasks/${task.id}/fork`, { seq: 2 })).body.baseBranch).toBe("release");
    expect((await change({ baseBranch: null })).body.baseBranch).toBeNull();
  });

  test("stays once it is pinned, even to an empty repo", async () => {
    const { task, lease } = await runTask(api);
    const data = { baseBranch: "main", baseCommit: null, settingsCommit: null };
    await lease.release([{ type: "base.pinned", data }, failed], task.lastSeq);
    expect(refusal(await api.call(`PATCH tasks/${task.id}`, { baseBranch: "other" }))).toEqual([409]);
  });
});

test("a text that cannot fit the task's model is refused wherever it is sent", async () => {
  const { repoId, id } = await finishedTask();
  const { name: model } = await api.store.models.create({ name: "openai/small", contextTokens: 32_000 });
  await api.call(`PATCH tasks/${id}`, { model });
  const text = "word ".repeat(19_500);
  const before = await storedRows(api);
  const answer = await api.call("POST tasks", { repoId, model, prompt: text });
  expect(refusal(answer)).toEqual([422, "prompt"]);
  expect(answer.body.detail).toContain("has room for 21,000 in its window of 32,000");
  expect(refusal(await api.call(`POST tasks/${id}/messages`, { text }))).toEqual([422, "text"]);
  for (const cut of ["rewind", "fork"])
    expect(refusal(await api.call(`POST tasks/${id}/${cut}`, { seq: 5, text }))).toEqual([422, "text"]);
  expect(await storedRows(api)).toBe(before);
  expect((await api.call("POST tasks", { repoId, prompt: text })).status).toBe(201);
  expect((await api.call(`POST tasks/${id}/messages`, { text: text.slice(0, 80_000) })).status).toBe(202);
});

test("a call without a price leaves the known cost in the task and the metric", async () => {
  const before = await metric(api, "nightjar_task_cost_usd");
  const { task, lease } = await runTask(api);
  const usage = { ...NO_USAGE, usd: null };
  const data = { model: MODEL, kind: "unavailable", message: "Down", usage, retryAt: null } as const;
  await lease.release([...step(), { type: "model.failed", data }, ...step(), FINISHED], task.lastSeq);
  expect((await api.call<Task>(`GET tasks/${task.id}`)).body.usage).toMatchObject({
    usd: null,
    knownUsd: 0.5,
  });
  expect(await metric(api, "nightjar_task_cost_usd")).toBe(before + 0.5);
});

describe("deleting", () => {
  test("a task needs it ended, and its starter or an admin. Its fork stays", async () => {
    const { id, repoId } = await finishedTask();
    const fork = (await api.call<Task>(`POST tasks/${id}/fork`, { seq: 5 })).body;
    expect(refusal(await api.call(`DELETE tasks/${fork.id}`))).toEqual([409]);
    expect(refusal(await api.call(`DELETE tasks/${id}`, undefined, member))).toEqual([403]);
    expect((await api.call(`DELETE tasks/${id}`)).status).toBe(204);
    expect(refusal(await api.call(`GET tasks/${id}`))).toEqual([404]);
    expect(await api.store.db.event.count({ where: { taskId: id } })).toBe(0);
    expect(await eventsOf(fork.id)).toHaveLength(fork.lastSeq);

    const own = (await api.call<Task>("POST tasks", { repoId, prompt: "Mine" }, member)).body;
    await api.call(`POST tasks/${own.id}/cancel`);
    expect((await api.call(`DELETE tasks/${own.id}`, undefined, member)).status).toBe(204);
  });

  test("a model is refused until its own tasks have ended", async () => {
    const { repoId } = await addTask(api);
    const { id, name: model } = await api.store.models.create({ name: "openai/in-use" });
    const task = (await api.call<Task>("POST tasks", { repoId, model, prompt: "Use it" })).body;
    expect(refusal(await api.call(`DELETE models/${id}`))).toEqual([409]);
    await api.call(`POST tasks/${task.id}/cancel`);
    expect((await api.call(`DELETE models/${id}`)).status).toBe(204);
  });
});
