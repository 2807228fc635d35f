import { type NewEvent, restoredTo, type TaskEvent } from "@nightjar/protocol";
import pg from "pg";
import { beforeAll, expect, test } from "vitest";
import { runningMs } from "../src/running-time.ts";
import { ADMIN, FINISHED, openTestStore, type TestStore } from "./harness.ts";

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
  const look: NewEvent[] = [{ type: "terminal.opened", data: { ...terminal, endedAs } }, running, ...used];
  const aSecondApart = (events: NewEvent[]) =>
    events.map((event, index) => ({ ...event, at: new Date(index * 1000).toISOString() }) as TaskEvent);
  expect(runningMs(aSecondApart(turn))).toBe(3000);
  expect(runningMs(aSecondApart([...turn, ...look, ...restoredTo(endedAs)]))).toBe(3000);
});
