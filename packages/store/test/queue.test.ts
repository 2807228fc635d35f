import { hasRedis, startRedis } from "@nightjar/testing/redis";
import { requires } from "@nightjar/testing/requirements";
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ADMIN, FINISHED, LONG_TTL_MS, openTestStore, type TestStore } from "./harness.ts";

const BACKENDS = requires("redis-server", hasRedis) ? ["Postgres", "Redis"] : ["Postgres"];

describe.each(BACKENDS)("the queue on %s", (backend) => {
  let rig: TestStore;

  beforeAll(async () => {
    const redis = backend === "Redis" ? await startRedis() : null;
    rig = await openTestStore(redis?.url);
    return () => rig.close().then(redis?.stop);
  });
  afterEach(() => rig.store.db.task.deleteMany());

  /** The ids of the tasks whose jobs arrive from now on. */
  function consume(): string[] {
    const arrived: string[] = [];
    const consumer = rig.store.queue.consume(async (taskId) => void arrived.push(taskId));
    onTestFinished(() => consumer.close());
    return arrived;
  }

  test("gives a follow-up a job of its own, after the task's first job has finished", async () => {
    const arrived = consume();
    const { id, lease, seenSeq } = await rig.leasedTask();
    await expect.poll(() => arrived).toEqual([id]);
    await lease.release([FINISHED], seenSeq);
    await rig.store.commands.message(id, "Go on", ADMIN);
    await expect.poll(() => arrived).toEqual([id, id]);
  });

  test("gives a follow-up a job, also when it has an idempotency key", async () => {
    const { id, lease, seenSeq } = await rig.leasedTask();
    await lease.release([FINISHED], seenSeq);
    await rig.store.idempotency.once({ id, requestHash: "" }, async ({ commands }) => {
      await commands.message(id, "Go on", ADMIN);
      return { status: 202, body: "{}" };
    });
    const arrived = consume();
    await expect.poll(() => arrived).toEqual([id, id]);
  });

  test("gets a lost job back from the reconciler, and no second one for a task that has its job", async () => {
    const { reconciler, queue } = rig.store;
    const lost = await rig.newTask();
    const dropped = Promise.withResolvers<void>();
    const stuck = queue.consume(() => new Promise(() => dropped.resolve()));
    await dropped.promise;
    await stuck.close();
    const other = await rig.store.repos.create({ name: "other", url: "/elsewhere" });
    const waiting = await rig.store.commands.create({ repoId: other.id, prompt: "Do it" }, ADMIN);
    await expect.poll(() => reconciler.restoreJobs()).toBe(2);

    const last = await rig.newTask();
    const arrived = consume();
    await expect.poll(() => arrived.at(-1)).toBe(last.id);
    expect(arrived.toSorted()).toEqual([lost.id, waiting.id, last.id]);
    expect(await rig.store.acquireLease(lost.id, LONG_TTL_MS)).not.toBeNull();
  });
});
