import { randomUUID } from "node:crypto";
import { type BestOf, type Hold, leadOver, type NewEvent, type Task } from "@nightjar/protocol";
import type { Lease } from "@nightjar/store";
import { PROVED_COMMIT, proofFinished, provedCheck, testLists } from "@nightjar/testing/proof-fixtures";
import { afterAll, describe, expect, test } from "vitest";
import {
  type Answer,
  addRepo,
  addTask,
  BEARER,
  createInstallation,
  FINISHED,
  MODEL,
  refusal,
  step,
  storedRows,
} from "./harness.ts";

type Found = NonNullable<Parameters<typeof proofFinished>[0]>;

const SMALL_MODEL = "anthropic/small";
const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const [api, other] = [await installation.addApi(), await installation.addApi()];
const repo = await addRepo(api);
await api.store.models.create({ name: SMALL_MODEL, contextTokens: 8000 });

function post(fields: object = {}, headers = BEARER): Promise<Answer<BestOf>> {
  return api.call(
    "POST best-of",
    { repoId: repo.id, prompt: "Fix the cart", attempts: 2, ...fields },
    headers,
  );
}

async function start(attempts: number): Promise<{ id: string; ids: string[] }> {
  const { body } = await post({ attempts });
  return { id: body.id, ids: body.attempts.map(({ task }) => task.id) };
}

async function read(id: string): Promise<BestOf> {
  return (await api.call<BestOf>(`GET best-of/${id}`)).body;
}

async function typesIn(taskId: string): Promise<string[]> {
  return (await api.store.tasks.events(taskId, { after: 0, limit: 100 })).items.map(({ type }) => type);
}

async function take(taskId = ""): Promise<Lease> {
  const lease = await api.store.acquireLease(taskId, 600_000);
  if (!lease) throw new Error("The task was not queued.");
  return lease;
}

async function finish(taskId = "", events: NewEvent[] = []): Promise<void> {
  const lease = await take(taskId);
  await lease.release([...events, FINISHED], (await api.store.tasks.get(taskId)).lastSeq);
}

function held(found: Found = {}, hold: Hold = "attempt"): NewEvent[] {
  const proof = proofFinished(found);
  return [
    ...step(),
    proof,
    { type: "delivery.held", data: { commit: PROVED_COMMIT, hold } },
    { type: "turn.finished", data: { summary: "Done.", verdict: proof.data.verdict } },
  ];
}

describe("starting attempts", () => {
  test("makes tasks that share a set, take the models in turn and have a branch each", async () => {
    const { status, body } = await post({ attempts: 5, models: [SMALL_MODEL, MODEL], limits: { maxUsd: 2 } });
    expect([status, body]).toMatchObject([
      201,
      { title: "Fix the cart", decided: false, chosenTaskId: null },
    ]);
    expect(body.attempts).toMatchObject(
      [SMALL_MODEL, MODEL, SMALL_MODEL, MODEL, SMALL_MODEL].map((model, index) => ({
        number: index + 1,
        task: { model, bestOfId: body.id, status: "queued", limits: { maxUsd: 2 } },
        proof: { commit: null },
      })),
    );
    expect(new Set(body.attempts.map(({ task }) => task.branch)).size).toBe(5);
    const waiting = await api.store.queue.waitingTaskIds();
    for (const { task } of body.attempts) {
      expect(await typesIn(task.id)).toEqual(["task.created", "message.sent", "status.changed"]);
      expect(waiting).toContain(task.id);
    }
    expect(await read(body.id)).toEqual(body);
  });

  test("happens once for a key, and wakes workers", async () => {
    const headers = { ...BEARER, "idempotency-key": randomUUID() };
    const [first, second] = await Promise.all([post({}, headers), post({}, headers)]);
    expect([first.status, second.body]).toEqual([201, first.body]);
    expect(await api.store.queue.waitingTaskIds()).toContain(first.body.attempts[1]?.task.id);
  });

  test.each([
    ["one attempt", { attempts: 1 }, [400, "attempts"]],
    ["six attempts", { attempts: 6 }, [400, "attempts"]],
    ["an unknown repo", { repoId: randomUUID() }, [422, "repoId"]],
    ["an unknown model", { models: [MODEL, "anthropic/unsaved"] }, [422, "models.1"]],
    ["more models than attempts", { models: [MODEL, MODEL, MODEL] }, [422, "models"]],
    ["both model and models", { model: MODEL, models: [MODEL] }, [422, "models"]],
    ["a mode that is switched off", { mode: "bypassPermissions" }, [422, "mode"]],
    [
      "a prompt too long for one model",
      { models: [MODEL, SMALL_MODEL], prompt: "word ".repeat(9000) },
      [422, "prompt"],
    ],
  ])("with %s is refused, and makes nothing", async (_, fields, expected) => {
    const before = await api.store.db.task.count();
    expect(refusal(await post(fields))).toEqual(expected);
    expect(await api.store.db.task.count()).toBe(before);
  });

  test("makes none when the last cannot be stored", async () => {
    const { db } = api.store;
    const before = await db.task.count();
    await db.$executeRaw`ALTER TABLE tasks ADD CONSTRAINT fault CHECK (progress->>'model' <> 'anthropic/small') NOT VALID`;
    const { status } = await post({ models: [MODEL, SMALL_MODEL] });
    await db.$executeRaw`ALTER TABLE tasks DROP CONSTRAINT fault`;
    expect([status, await db.task.count()]).toEqual([500, before]);
  });

  test("masks the repo's secrets in the prompt", async () => {
    const value = "a-value-that-must-not-be-logged";
    const saved = await api.call(`POST repos/${repo.id}/secrets`, { name: "TOKEN", value });
    expect([saved.status, (await post({ prompt: `Use ${value}` })).status]).toEqual([201, 201]);
    expect(await storedRows(api)).not.toContain(value);
  });
});

describe("the ranking", () => {
  const flagged: Found = { flags: [{ kind: "ci", path: ".gitlab-ci.yml" }], flagCount: 1 };
  const large: Found = { files: [{ path: "cart.js", added: 90, removed: 10 }] };
  const flaky: Found = { checks: [provedCheck({ result: "flaky" })] };
  const failed = provedCheck({ result: "failed" });
  const fixing: Found = { checks: [provedCheck({ tests: testLists({ fixed: ["total"] }) })] };

  // Each winner is worse in a later criterion, and is made second.
  test.each<[string, Found, Found]>([
    ["a better verdict", { ...flagged, ...large }, { verdict: "noNewFailures", reproduces: true }],
    ["a better verdict", { verdict: "failing", checks: [failed] }, { verdict: "unchecked" }],
    [
      "fewer failing checks",
      { verdict: "failing", checks: [failed], ...large },
      { verdict: "failing", checks: [failed, failed] },
    ],
    ["tests that fail without the change", { reproduces: true }, fixing],
    ["more tests fixed", { ...fixing, ...flagged }, {}],
    ["fewer flags", flaky, flagged],
    ["fewer flaky checks", large, flaky],
    ["a smaller change", {}, large],
  ])("prefers %s", async (lead, better, worse) => {
    const { id, ids } = await start(2);
    await finish(ids[0], held(worse));
    await finish(ids[1], [...step(), ...held(better)]);
    const [first, second] = (await read(id)).attempts;
    expect([first?.number, first && second && leadOver(first, second)]).toEqual([2, lead]);
  });

  test("gives each attempt's time at work, which leaves out its time in the queue", async () => {
    const { id, ids } = await start(2);
    await finish(ids[0], held());
    const { items } = await api.store.tasks.events(ids[0] ?? "", { after: 3, limit: 100 });
    const workedMs = Date.parse(items.at(-1)?.at ?? "") - Date.parse(items[0]?.at ?? "");
    expect((await read(id)).attempts.map(({ runningMs }) => runningMs)).toEqual([workedMs, 0]);
  });

  test("ends with cost, then the order of making, and puts last what has no verdict as it stands", async () => {
    const { id, ids } = await start(5);
    await finish(ids[0], held({ reproduces: true }));
    await api.call(`POST tasks/${ids[0]}/messages`, { text: "Go on" });
    await finish(ids[2], [...step(), ...held()]);
    await finish(ids[3], held());
    await finish(ids[4], held());
    expect((await read(id)).attempts.map(({ number }) => number)).toEqual([4, 5, 3, 1, 2]);
  });
});

describe("delivering", () => {
  test("queues the chosen attempt, and cancels those still at work", async () => {
    const { id, ids } = await start(4);
    const [chosen = "", finished = "", running = "", queued = ""] = ids;
    await finish(chosen, held());
    await finish(finished, held());
    await take(running);
    const { status, body } = await api.call<Task>(`POST tasks/${chosen}/deliver`);
    expect([status, body.status, body.turn]).toEqual([202, "queued", 1]);
    expect((await typesIn(chosen)).slice(-2)).toEqual(["delivery.requested", "status.changed"]);
    expect(await read(id)).toMatchObject({ decided: true, chosenTaskId: chosen });
    expect(await api.store.tasks.get(finished)).toMatchObject({ status: "finished", held: "attempt" });
    expect((await typesIn(running)).at(-1)).toBe("cancel.requested");
    expect((await api.store.tasks.get(queued)).status).toBe("cancelled");
    expect((await api.call(`POST tasks/${finished}/deliver`)).body).toMatchObject({
      status: 409,
      detail: expect.stringContaining("Another attempt has been chosen"),
    });
  });

  test("lets one of several racing requests win", async () => {
    const { id, ids } = await start(5);
    for (const taskId of ids) await finish(taskId, held());
    const answers = await Promise.all([
      ...ids.map((taskId) => api.call<Task>(`POST tasks/${taskId}/deliver`)),
      ...ids.map((taskId) =>
        other.call<Task>(`POST tasks/${taskId}/deliver`, undefined, {
          ...BEARER,
          "idempotency-key": randomUUID(),
        }),
      ),
    ]);
    expect(answers.map(({ status }) => status).sort()).toEqual([202, ...Array(9).fill(409)]);
    expect((await read(id)).chosenTaskId).toBe(answers.find(({ status }) => status === 202)?.body.id);
  });

  test("an attempt that is not ready is refused, and leaves the others alone", async () => {
    const { id, ids } = await start(2);
    await finish(ids[0], [{ type: "turn.finished", data: { summary: "It is right.", verdict: "noChange" } }]);
    const before = await read(id);
    const answers = await Promise.all(ids.map((taskId) => api.call(`POST tasks/${taskId}/deliver`)));
    expect(answers.map(({ body }) => [body.status, body.detail])).toEqual([
      [409, "The task has no change to deliver."],
      [409, "The task is queued. Its work can be delivered once it has ended."],
    ]);
    expect(await read(id)).toEqual(before);
  });

  test("a refused push can be asked for again, by a plain task and by the chosen attempt", async () => {
    const [chosen = ""] = (await start(2)).ids;
    await finish(chosen, held());
    await api.call(`POST tasks/${chosen}/deliver`);
    for (const taskId of [(await addTask(api)).id, chosen]) {
      await finish(taskId, held({}, "denied"));
      expect((await api.call(`POST tasks/${taskId}/deliver`)).status).toBe(202);
      const data = { branch: "nightjar/fix", commit: PROVED_COMMIT, tree: PROVED_COMMIT, files: [] };
      await finish(taskId, [{ type: "delivery.finished", data }]);
      expect((await api.call(`POST tasks/${taskId}/deliver`)).body.detail).toBe(
        "The task's work has been pushed already.",
      );
    }
  });

  test("a chosen attempt that is cancelled before its push can be delivered again", async () => {
    const { ids } = await start(2);
    for (const taskId of ids) await finish(taskId, held());
    await api.call(`POST tasks/${ids[0]}/deliver`);
    expect((await api.call<Task>(`POST tasks/${ids[0]}/cancel`)).body.status).toBe("cancelled");
    expect(refusal(await api.call(`POST tasks/${ids[1]}/deliver`))).toEqual([409]);
    const { status, body } = await api.call<Task>(`POST tasks/${ids[0]}/deliver`);
    expect([status, body.status]).toEqual([202, "queued"]);
  });

  test("the choice outlasts the chosen attempt, and the set goes with its last", async () => {
    const { id, ids } = await start(2);
    for (const taskId of ids) await finish(taskId, held());
    await api.call(`POST tasks/${ids[0]}/deliver`);
    await finish(ids[0]);
    await api.call(`DELETE tasks/${ids[0]}`);
    expect(await read(id)).toMatchObject({
      decided: true,
      chosenTaskId: null,
      attempts: [{ task: { id: ids[1] } }],
    });
    expect(refusal(await api.call(`POST tasks/${ids[1]}/deliver`))).toEqual([409]);
    await api.call(`DELETE tasks/${ids[1]}`);
    expect(refusal(await api.call(`GET best-of/${id}`))).toEqual([404]);
  });

  test("a fork is no attempt", async () => {
    const { id, ids } = await start(2);
    await finish(ids[0], held());
    const fork = await api.call<Task>(`POST tasks/${ids[0]}/fork`, { seq: 5 });
    expect(fork.body).toMatchObject({ bestOfId: null, held: null });
    expect((await read(id)).attempts).toHaveLength(2);
  });
});
