import { ForgeError } from "@nightjar/forges";
import { type ForgeJob, type HeldPoll, type JobParts, type NewForgeJob, openStore } from "@nightjar/store";
import { createTestDatabase } from "@nightjar/testing/database";
import { pino } from "pino";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { ForgeChores } from "../../src/forge/chores.ts";
import { MAX_JOB_ATTEMPTS, nextJobAttempt } from "../../src/forge/retries.ts";

const database = await createTestDatabase();
const logger = pino({ level: "silent" });
const store = await openStore({
  databaseUrl: database.url,
  redisUrl: null,
  secretKey: "a key for tests",
  logger,
});
afterAll(() => store.close().then(database.drop));
await store.models.create({ name: "anthropic/unused" });
const credential = { type: "token", token: "a-token" } as const;
const { id: repoId } = await store.repos.create({
  name: "app",
  url: "https://git.example.test/team/app",
  credential,
});
await store.forges.update(repoId, { type: "gitea", triggers: "polling" });
const { forgeJobs, forgePolls, db } = store;
beforeEach(async () => {
  await db.forgeJob.deleteMany();
  await db.task.deleteMany();
});

const JOB: NewForgeJob = { key: "one", work: { kind: "refresh", taskId: "t" } };
const HERE = { repoId, place: "here" };
const BY = { id: null, name: "maintainer" };
const startTask = ({ commands }: JobParts) =>
  commands.create({ repoId, prompt: "Fix it" }, BY).then(() => "Started.");
const settings = { publicUrl: "https://agents.example.test", host: "", port: 0 };
const startChores = () => new ForgeChores({ store, logger, settings }, new AbortController().signal);
const takeAtOnce = async <Item>(take: () => Promise<Item[]>) =>
  (await Promise.all([1, 2, 3, 4].map(take))).flat();

test("a job goes to one worker, and acts once even if that worker comes back after another took over", async () => {
  await forgeJobs.add(HERE, JOB);
  const taken = await takeAtOnce(() => forgeJobs.take());
  expect(taken).toHaveLength(1);
  await db.forgeJob.updateMany({ data: { runAt: new Date(0) } });
  taken.push(...(await forgeJobs.take()));
  await Promise.all([...taken, ...taken].map((job) => forgeJobs.finish(job, startTask)));
  expect([taken.length, await db.task.count(), await forgeJobs.add(HERE, JOB)]).toEqual([2, 1, 0]);
  expect(await forgeJobs.take()).toEqual([]);
});

test("a job that breaks off leaves no task behind, and can be done again", async () => {
  await forgeJobs.add(HERE, JOB);
  const [job] = (await forgeJobs.take()) as [ForgeJob];
  const broken = forgeJobs.finish(job, (parts) =>
    startTask(parts).then(() => Promise.reject(new Error("Lost"))),
  );
  await expect(broken).rejects.toThrow("Lost");
  expect(await db.task.count()).toBe(0);
  await forgeJobs.finish(job, startTask);
  expect(await db.task.count()).toBe(1);
});

test("an answer waits for its turn to end, and holds up no other job", async () => {
  const { id: taskId, turn } = await store.commands.create({ repoId, prompt: "Why?" }, BY);
  await forgeJobs.add(
    HERE,
    { key: "a", work: { kind: "answer", thread: { kind: "issue", number: 1 }, taskId, turn } },
    JOB,
  );
  expect(await forgeJobs.take()).toMatchObject([{ work: { kind: "refresh" } }]);
  expect(await forgeJobs.take()).toEqual([]);
  await store.commands.cancel(taskId, BY);
  expect(await forgeJobs.take()).toMatchObject([{ work: { kind: "answer" } }]);
});

test("one worker polls a repo, and polling that is switched on again starts from then", async () => {
  const found = { last: { place: "p", cursor: "c" }, jobs: [JOB] };
  const held = await takeAtOnce(() => forgePolls.take());
  expect(held).toMatchObject([{ repoId, last: null }]);
  await forgePolls.release(held[0] as HeldPoll, new Date(0), { ...found, jobs: [] });
  const [next] = (await forgePolls.take()) as [HeldPoll];
  expect(next.last).toEqual(found.last);

  await store.forges.update(repoId, { triggers: "off" });
  expect(await forgePolls.take()).toEqual([]);
  await store.forges.update(repoId, { triggers: "polling" });
  await forgePolls.release(next, new Date(0), found);
  expect([await forgePolls.take(), await db.forgeJob.count()]).toMatchObject([[{ last: null }], 0]);
});

test("a key is free again in another place, and a job of the old place is dropped", async () => {
  expect([await forgeJobs.add(HERE, JOB), await forgeJobs.add({ repoId, place: "there" }, JOB)]).toEqual([
    1, 1,
  ]);
  const chores = startChores();
  await chores.doJobs();
  await chores.settled();
  expect(await db.forgeJob.count()).toBe(0);
});

test("a repo whose forge is slow holds up no other", async () => {
  const other = await store.repos.create({ name: "other", url: "https://git.example.test/team/other" });
  const slow = Promise.withResolvers<null>();
  using _ = vi
    .spyOn(store.forges, "connection")
    .mockImplementation(async (id) => (id === repoId ? slow.promise : null));
  const due = () => db.forgeJob.findMany({ where: { runAt: { not: null } }, orderBy: { id: "asc" } });
  const chores = startChores();
  await forgeJobs.add(HERE, JOB, { ...JOB, key: "two" });
  await chores.doJobs();
  await forgeJobs.add({ ...HERE, repoId: other.id }, JOB, { ...JOB, key: "two" });
  await chores.doJobs();
  await expect.poll(due).toMatchObject([
    { repoId, attempts: 1 },
    { repoId, attempts: 0 },
  ]);
  slow.resolve(null);
  await chores.settled();
  expect(await due()).toEqual([]);
});

test("a periodic check is tried once, and its trouble lasts until one passes", async () => {
  using connection = vi.spyOn(store.forges, "connection");
  connection.mockRejectedValueOnce(new ForgeError("auth", "Refused.")).mockResolvedValueOnce(null);
  const chores = startChores();
  for (const trouble of [{ message: "Could not check a pull request. Refused." }, null]) {
    await forgeJobs.add(HERE, { key: "t", work: { kind: "check", taskId: "t" } });
    await chores.doJobs();
    await chores.settled();
    expect([await db.forgeJob.count(), await store.forges.describe(repoId, "")]).toMatchObject([
      0,
      { trouble },
    ]);
  }
});

test("retries are bounded, wait out a rate limit, and skip what cannot pass", () => {
  const retryAt = new Date(Date.now() + 3_600_000);
  expect(nextJobAttempt(new ForgeError("rateLimited", "", { retryAt }), 1)).toEqual(retryAt);
  expect(nextJobAttempt(new ForgeError("unavailable", ""), MAX_JOB_ATTEMPTS - 1)).not.toBeNull();
  expect(nextJobAttempt(new ForgeError("unavailable", ""), MAX_JOB_ATTEMPTS)).toBeNull();
  expect(nextJobAttempt(new ForgeError("notFound", ""), 1)).toBeNull();
});
