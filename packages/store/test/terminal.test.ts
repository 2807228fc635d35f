import { type NewEvent, restoredTo, type TaskEvent } from "@nightjar/protocol";
import pg from "pg";
import { beforeAll, expect, test } from "vitest";
import { asOfNow, hasBatchGoneOn } from "../src/reports/still-true.ts";
import { runningMs } from "../src/running-time.ts";
import { ADMIN, FINISHED, LONG_TTL_MS, openTestStore, reply, type TestStore } from "./harness.ts";

const AT_LIMIT: NewEvent = {
  type: "status.changed",
  data: { status: "waiting", reason: { code: "maxSteps", message: "No more." } },
};

let service: TestStore;

beforeAll(async () => {
  service = await openTestStore();
  return () => service.close();
});

async function finishedTask() {
  const { id, lease, seenSeq } = await service.leasedTask();
  await lease.release([FINISHED], seenSeq);
  return id;
}

async function work(id: string, ...events: NewEvent[]) {
  const lease = await service.store.acquireLease(id, LONG_TTL_MS);
  await lease?.release(events, (await lease.read()).length);
}

/** Opens a terminal, and gives what closes it, after which the task's worker appends `events`. */
async function look(id: string) {
  const terminalId = (await service.store.terminals.open(id, ADMIN)).terminal?.id ?? "";
  const data = { terminalId, by: ADMIN, cause: "exited" as const, message: "", paths: [] };
  return (...events: NewEvent[]) => work(id, { type: "terminal.closed", data }, ...events);
}

/** For each announcement of the task, whether it would still be sent. */
async function newsOf(taskId: string) {
  const { db } = service.store;
  const all = await db.announcement.findMany({ where: { taskId }, orderBy: { taskSeq: "asc" } });
  return Promise.all(all.map(async (news) => (await asOfNow(db, news)) !== null));
}

test.each([
  ["waits at a limit", AT_LIMIT, [AT_LIMIT]],
  ["has ended", FINISHED, restoredTo({ status: "finished", reason: null })],
])("a look at a task that %s is no news, and takes none back", async (_, rest, restAgain) => {
  const { id } = await service.newTask();
  await work(id, rest);
  const close = await look(id);
  expect(await newsOf(id)).toEqual([true]);
  await close(...restAgain);
  expect(await newsOf(id)).toEqual([true]);
});

test("a wait is news again after a step, or without a terminal, and so is another outcome", async () => {
  const { id } = await service.newTask();
  await work(id, AT_LIMIT);
  await (await look(id))(reply([]), AT_LIMIT);
  await service.store.commands.retry(id, ADMIN);
  await work(id, AT_LIMIT);
  await (await look(id))(FINISHED);
  expect(await newsOf(id)).toEqual([false, false, false, true]);
});

test("a look at a batch's waiting task does not have the batch reported again, but a step does", async () => {
  const { store, repo } = service;
  const tasks = [{ repoId: repo.id, prompt: "Do it" }];
  const batch = await store.batches.create({ name: "Tonight", tasks, rehearse: false }, ADMIN);
  const id = batch.entries[0]?.task.id ?? "";
  await work(id, AT_LIMIT);
  await store.db.event.updateMany({ where: { taskId: id }, data: { at: new Date(0) } });
  const hasGoneOn = () => hasBatchGoneOn(store.db, batch.id, new Date(1));
  await (await look(id))(AT_LIMIT);
  expect(await hasGoneOn()).toBe(false);
  await (await look(id))(reply([]), AT_LIMIT);
  expect(await hasGoneOn()).toBe(true);
});

test("a cancel closes the terminal of a task that had ended, and leaves it as it was", async () => {
  const { store, events } = service;
  const id = await finishedTask();
  await store.terminals.open(id, ADMIN);
  const { status, terminal } = await store.commands.cancel(id, ADMIN);
  expect([status, terminal]).toEqual(["finished", undefined]);
  expect((await events(id)).map(({ type }) => type)).toContain("terminal.closed");
});

test("a look at an old task does not bring it into tonight's report, but a follow-up does", async () => {
  const { store, repo, databaseUrl } = service;
  const id = await finishedTask();
  const db = new pg.Client(databaseUrl);
  await db.connect();
  await db.query(`UPDATE events SET at = at - interval '9 days' WHERE "taskId" = $1`, [id]);
  await db.end();
  const dawn = new Date(Date.now() + 12 * 3_600_000);
  await store.reports.setNight(repo.teamId, { timeZone: "UTC", hour: dawn.getUTCHours() });
  async function isReported() {
    const { entries } = await store.reports.ofNight(repo.teamId, dawn.toISOString().slice(0, 10));
    return entries.some(({ task }) => task.id === id);
  }

  for (let looks = 0; looks < 2; looks++) {
    await store.terminals.open(id, ADMIN);
    await store.terminals.handBack(id, ADMIN);
  }
  expect(await isReported()).toBe(false);
  await store.commands.message(id, "Go on", ADMIN);
  await store.commands.cancel(id, ADMIN);
  await store.terminals.open(id, ADMIN);
  await store.terminals.handBack(id, ADMIN);
  expect(await isReported()).toBe(true);
});

test("a person's time in a terminal is not the task's", () => {
  const running: NewEvent = { type: "status.changed", data: { status: "running", reason: null } };
  const endedAs = { status: "finished", reason: null } as const;
  const terminal = { terminalId: "t", by: ADMIN };
  const used: NewEvent[] = [
    { type: "terminal.started", data: terminal },
    { type: "terminal.closed", data: { ...terminal, cause: "exited", message: "", paths: [] } },
  ];
  const turn: NewEvent[] = [running, { type: "terminal.opened", data: terminal }, ...used, FINISHED];
  const later: NewEvent[] = [{ type: "terminal.opened", data: { ...terminal, endedAs } }, running, ...used];
  const aSecondApart = (events: NewEvent[]) =>
    events.map((event, index) => ({ ...event, at: new Date(index * 1000).toISOString() }) as TaskEvent);
  expect(runningMs(aSecondApart(turn))).toBe(3000);
  expect(runningMs(aSecondApart([...turn, ...later, ...restoredTo(endedAs)]))).toBe(3000);
});
