import { describeModel } from "@nightjar/models";
import type { CreateScheduleRequest, NewEvent, Schedule } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { afterAll, expect, test } from "vitest";
import { addRepo, createInstallation, FINISHED, refusal, signInAs, TOKEN } from "./harness.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();
const other = await installation.addApi();
const { db } = api.store;
const admin = new NightjarClient({ baseUrl: api.url, token: TOKEN }).batches;
const member = new NightjarClient({ baseUrl: api.url, headers: await signInAs(api, "member") });
const settings = { permissions: { allow: ["Bash(make:*)"] } };

async function request(changes: Partial<CreateScheduleRequest> = {}): Promise<CreateScheduleRequest> {
  const tasks = [{ repoId: (await addRepo(api)).id, prompt: "Update the dependencies" }];
  return { name: "Yearly", cron: "7 3 29 2 *", timeZone: "Europe/Berlin", tasks, ...changes };
}

/** Two workers find it due, this many minutes late. Gives its history, oldest first. */
async function fire({ id }: Schedule, minutesLate = 0): Promise<string[]> {
  await db.$executeRaw`UPDATE schedules SET "nextRunAt" = now() - ${minutesLate * 60 + 1}::int * interval '1 second' WHERE id = ${id}`;
  expect(await api.store.schedules.due()).toContain(id);
  await Promise.all(
    [api, other, api, other].map(({ store }) => store.schedules.fireIfDue(id, describeModel)),
  );
  return (await admin.listFirings(id)).items.map(({ outcome }) => outcome).reverse();
}

test("fires once across workers, with its standing permissions, and skips a run while the last goes on", async () => {
  const schedule = await member.batches.createSchedule(
    await request({ mode: "dontAsk", settings, deadlineMinutes: 90 }),
  );
  expect(await fire(schedule)).toEqual(["started"]);
  const { items } = await admin.listBatches({ scheduleId: schedule.id });
  const { id, entries, deadline, startAt } = await admin.getBatch(items[0]?.id ?? "");
  expect([items.length, Math.round((Date.parse(deadline ?? "") - Date.parse(startAt)) / 60_000)]).toEqual([
    1, 90,
  ]);
  expect(entries).toMatchObject([{ task: { mode: "dontAsk", settings, createdBy: { name: "member" } } }]);

  expect(await fire(schedule)).toEqual(["started", "skipped"]);
  expect(refusal(await api.call(`POST schedules/${schedule.id}/firings`))).toEqual([409]);
  await admin.cancelBatch(id);
  expect(await admin.runSchedule(schedule.id)).toMatchObject({ outcome: "started" });
});

test("a run that waits for a team's budget is still going, and one with a follow-up or a terminal is not", async () => {
  const schedule = await admin.createSchedule(await request());
  const batchId = (await admin.runSchedule(schedule.id)).batchId ?? "";
  const { id } = await db.task.findFirstOrThrow({ where: { batchId } });
  const advance = () => api.store.batchRunner.advance(batchId);
  async function play(event: NewEvent): Promise<void> {
    await advance();
    await (await api.store.acquireLease(id, 600_000))?.append([event]);
    await advance();
  }
  const [reason, resumeAt] = [{ code: "budget", message: "Used up." }, "2099-01-01T00:00:00.000Z"];
  await play({ type: "status.changed", data: { status: "waiting", reason, resumeAt } });
  expect(await fire(schedule)).toEqual(["started", "skipped"]);

  await api.store.budgetGate.release();
  await play(FINISHED);
  await member.sendMessage(id, { text: "One more thing" });
  await advance();
  expect(await fire(schedule)).toEqual(["started", "skipped", "started"]);

  const latest = await admin.cancelBatch((await admin.getSchedule(schedule.id)).lastFiring?.batchId ?? "");
  await member.terminal.openTerminal(latest.entries[0]?.task.id ?? "");
  expect(await fire(schedule)).toEqual(["started", "skipped", "started", "started"]);
});

test("a run with a budget is refused once its model has no price", async () => {
  await db.model.updateMany({ data: { prices: { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 } } });
  const [early, late] = [await request({ maxUsd: 20 }), await request({ maxUsd: 20 })];
  expect(await fire(await admin.createSchedule(early))).toEqual(["started"]);
  const schedule = await admin.createSchedule(late);
  await db.$executeRaw`UPDATE models SET prices = NULL`;
  expect(await fire(schedule)).toEqual(["refused"]);
  expect((await admin.getSchedule(schedule.id)).trouble).toContain("has no price");
  expect((await admin.listBatches({ scheduleId: schedule.id })).items).toEqual([]);
});

test("after an outage it makes only the latest run, and only if that is less than an hour late", async () => {
  expect(await fire(await admin.createSchedule(await request()), 59)).toEqual(["started"]);
  expect(await fire(await admin.createSchedule(await request()), 61)).toEqual(["missed"]);
  expect(await fire(await admin.createSchedule(await request({ cron: "0,30 * * * *" })), 5000)).toEqual([
    "missed",
    "started",
  ]);
});

test("it grants no more than a task may have, when it is saved and when it fires", async () => {
  const refused = async (changes: Partial<CreateScheduleRequest>) =>
    refusal(await api.call("POST schedules", await request(changes)));
  expect(await refused({ mode: "bypassPermissions" })).toEqual([422, "mode"]);
  expect(await refused({ settings: { permissions: { readExceptions: [".env"] } } })).toEqual([
    422,
    "settings.permissions.readExceptions",
  ]);

  const schedule = await admin.createSchedule(await request({ settings }));
  await db.repo.update({ where: { id: schedule.tasks[0]?.repoId }, data: { needsOtherApprover: true } });
  expect(await fire(schedule)).toEqual(["refused"]);
  expect(await admin.getSchedule(schedule.id)).toMatchObject({
    paused: true,
    nextRuns: [],
    trouble: expect.stringContaining("another person"),
  });
  expect((await api.call(`PATCH schedules/${schedule.id}`, { paused: false })).status).toBe(422);
  expect(await admin.updateSchedule(schedule.id, { paused: false, settings: {} })).toMatchObject({
    paused: false,
    trouble: null,
  });
});

test("it stops when its author may no longer make tasks, and is whoever's who changes or resumes it", async () => {
  const schedule = await admin.createSchedule(await request());
  expect((await member.batches.updateSchedule(schedule.id, { paused: true })).author).toEqual(
    schedule.author,
  );
  const { author } = await member.batches.updateSchedule(schedule.id, { paused: false });
  await db.membership.updateMany({ where: { userId: author.id ?? "" }, data: { role: "viewer" } });
  expect(await fire(schedule)).toEqual(["refused"]);
  expect((await admin.listBatches({ scheduleId: schedule.id })).items).toEqual([]);
  await admin.updateSchedule(schedule.id, { paused: false });
  expect(await fire(schedule)).toEqual(["refused", "started"]);
});

test("a timing is put in words, or refused with its cause", async () => {
  expect(await admin.previewSchedule({ cron: "0 18 * * 1-5", timeZone: "Asia/Tokyo" })).toEqual({
    inWords: "At 18:00, Monday through Friday",
    nextRuns: Array(5).fill(expect.stringContaining("T09:00:00")),
  });
  expect(await admin.previewSchedule({ cron: "0 2 * * *", timeZone: "UTC" })).toMatchObject({
    inWords: "At 02:00, every day",
  });
  for (const cron of ["* * * *", "* * * * * *", "61 * * * *", "0 0 30 2 *", "2099-01-01T00:00:00", "@reboot"])
    expect(refusal(await api.call("POST schedule-previews", { cron, timeZone: "UTC" })), cron).toEqual([
      422,
      "cron",
    ]);
  expect(refusal(await api.call("POST schedule-previews", { cron: "@daily", timeZone: "Berlin" }))).toEqual([
    422,
    "timeZone",
  ]);
});
