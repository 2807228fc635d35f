import type { Actor, CreateTaskRequest } from "@nightjar/protocol";
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../src/index.ts";
import { FINISHED, LONG_TTL_MS, OPTIONS, openTestStore, reply, type TestStore, WAITING } from "./harness.ts";

const BUSY = { id: "busy", name: "Busy" };
const OTHER = { id: "other", name: "Other" };
const ALL_READ = Number.MAX_SAFE_INTEGER;

let rig: TestStore;
beforeAll(async () => {
  rig = await openTestStore();
  return () => rig.close();
});
afterEach(async () => {
  await rig.store.db.task.deleteMany();
  await rig.store.db.queueTurn.deleteMany();
});

async function queue(by: Actor, titles: string[], request: Partial<CreateTaskRequest> = {}) {
  const ids: string[] = [];
  for (const prompt of titles)
    ids.push((await rig.store.commands.create({ repoId: rig.repo.id, prompt, ...request }, by)).id);
  return ids;
}

async function lease(id = "") {
  const held = await rig.store.acquireLease(id, LONG_TTL_MS);
  if (!held) throw new Error("The task could not be leased.");
  return held;
}

/** The titles in the order in which a worker starts them. With one slot, each ends before the next. */
async function starts(slots: "one slot" | "many slots", most = Number.POSITIVE_INFINITY): Promise<string[]> {
  const titles: string[] = [];
  while (titles.length < most) {
    const [next] = await rig.store.reconciler.nextInLine();
    if (!next) break;
    const held = await lease(next.id);
    titles.push((await rig.store.tasks.get(next.id)).title);
    if (slots === "one slot") await held.release([FINISHED], ALL_READ);
  }
  return titles;
}

test.each(["one slot", "many slots"] as const)("people take turns, with %s", async (slots) => {
  await queue(BUSY, ["b1", "b2", "b3", "b4"]);
  expect(await starts(slots, 1)).toEqual(["b1"]);
  await queue(OTHER, ["o1", "o2"]);
  await queue({ id: null, name: "On a forge" }, ["f1"]);
  expect(await starts(slots)).toEqual(["o1", "f1", "b2", "o2", "b3", "b4"]);
});

test("whoever has fewer tasks running goes first, though they were served last", async () => {
  await queue(BUSY, ["b1", "b2", "b3"]);
  await starts("many slots", 2);
  await queue(OTHER, ["o1", "o2"]);
  expect(await starts("one slot")).toEqual(["o1", "o2", "b3"]);
});

test("rehearsals go first, then tasks that have begun, then the others by priority", async () => {
  const { commands } = rig.store;
  await queue(BUSY, ["low"], { priority: "low" });
  const [raised = "", stopped = "", begun = ""] = await queue(BUSY, ["raised", "stopped at once", "begun"]);
  await queue(BUSY, ["high"], { priority: "high" });
  await (await lease(stopped)).release([WAITING], ALL_READ);
  await (await lease(begun)).release([reply([]), WAITING], ALL_READ);
  await commands.retry(stopped, BUSY);
  await commands.update(begun, { priority: "low" }, BUSY);
  await commands.update(raised, { priority: "high" }, BUSY);
  await commands.update(raised, { mode: "plan" }, BUSY);
  await commands.rehearse(rig.repo.id, BUSY);
  expect(await starts("one slot")).toEqual([
    "Rehearsal",
    "begun",
    "raised",
    "high",
    "stopped at once",
    "low",
  ]);
});

test("a batch of high priority keeps another's normal task waiting for ten minutes at most", async () => {
  await queue(BUSY, ["b1", "b2", "b3", "b4"], { priority: "high" });
  await queue(OTHER, ["o1", "o2"]);
  await queue({ id: "third", name: "Third" }, ["low"], { priority: "low" });
  expect(await starts("one slot", 2)).toEqual(["b1", "b2"]);
  await rig.store.db.task.updateMany({ data: { createdAt: new Date(Date.now() - 11 * 60_000) } });
  expect(await starts("one slot")).toEqual(["o1", "b3", "b4", "o2", "low"]);
});

test("a repo's limit holds across workers, says so on its queued tasks, and holds up no other repo", async () => {
  const { store, databaseUrl } = rig;
  const second = await openStore({ ...OPTIONS, databaseUrl });
  onTestFinished(() => second.close());
  const { id: repoId } = await store.repos.create({ name: "limited", url: "/limited", maxRunning: 2 });
  const ids = await queue(BUSY, [..."12345678"], { repoId });
  const [free] = await queue(BUSY, ["free"]);
  const tried = await Promise.all(
    ids.map((id, at) => (at % 2 ? store : second).acquireLease(id, LONG_TTL_MS)),
  );
  const held = tried.filter((each) => each !== null);
  expect(held).toHaveLength(2);
  expect(await store.reconciler.nextInLine()).toMatchObject([{ id: free }]);

  const queued = async () => (await store.tasks.list({ repoId, status: "queued", limit: 10 })).items;
  const offer = vi.spyOn(store.queue, "offer");
  onTestFinished(() => offer.mockRestore());
  await store.reconciler.room.explain();
  const explained = await queued();
  const reason = { code: "repoBusy", message: expect.stringContaining("at most 2 tasks") };
  expect(explained.map((task) => task.reason)).toEqual(Array(6).fill(reason));

  await held[0]?.release([FINISHED], ALL_READ);
  await store.reconciler.room.explain();
  expect(await queued()).toEqual(explained);
  expect(offer).not.toHaveBeenCalled();
  expect(await starts("many slots")).toEqual([explained.at(-1)?.title, "free"]);

  await store.repos.update(repoId, { maxRunning: null });
  await store.reconciler.room.explain();
  expect((await queued()).map((task) => task.reason)).toEqual(Array(5).fill(null));
  expect(await starts("many slots")).toHaveLength(5);
});
