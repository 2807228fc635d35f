import type { ScriptedReply } from "@nightjar/testing/model-server";
import { expect, test } from "vitest";
import { ADMIN, bash, call, DONE, startRig, steps, write } from "./harness.ts";

const READ = call("Read", { file_path: "README.md" });
/** A hundred output tokens cost a dollar, and nothing else costs anything. */
const PRICED = { prices: { input: 0, output: 10_000, cacheRead: 0, cacheWrite: 0 } };

test("tasks on two workers overshoot by one call each, and go on when the budget is removed", async () => {
  const allCalling = Promise.withResolvers<void>();
  let calls = 0;
  const held = () => {
    if (++calls === 3) allCalling.resolve();
    return { ...READ, usage: { outputTokens: 100 }, hold: allCalling.promise };
  };
  const rig = await startRig({ script: steps(held), model: PRICED });
  const budget = await rig.store.budgets.create({ teamId: rig.repo.teamId, period: "month", limitUsd: 0.5 });
  await rig.addWorker("second");
  const tasks = [await rig.submit(), await rig.submit(), await rig.submit()];
  for (const task of tasks) await task.settles("waiting", "budget");
  const late = await rig.submit();
  const { resumeAt } = await late.settles("waiting", "budget");
  expect(await late.all("sandbox.started")).toEqual([]);
  expect(rig.model.requests).toHaveLength(3);
  expect(await rig.store.budgets.get(budget.id)).toMatchObject({ spentUsd: 3, endsAt: resumeAt });

  const rehearsal = await rig.store.commands.rehearse(rig.repo.id, ADMIN);
  await rig.follow(rehearsal.id).settles("finished");
  await rig.store.budgets.remove(budget.id);
  for (const task of [...tasks, late]) await task.reaches("finished");
});

test("a retry, a compaction and each use of the classifier wait for the budget too", async () => {
  const allow = { text: JSON.stringify({ decision: "allow", reason: "It is harmless." }) };
  const deny = { text: JSON.stringify({ decision: "deny", reason: "It is not needed." }) };
  const replies: ScriptedReply[] = [
    write(".claude/one.json", "{}"),
    allow,
    bash("curl -fsS https://unlisted.test"),
    deny,
    { text: "A reply that breaks off halfway.", cut: true },
    READ,
    { text: "## Done\nA summary." },
    DONE,
  ];
  const rig = await startRig({
    script: () => replies[rig.model.requests.length - 1] ?? DONE,
    model: { prices: { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 } },
    network: {
      resolve: async () => ["93.184.216.34"],
      dial: () => Promise.reject(new Error("Nothing is allowed.")),
    },
  });
  const { budgets, commands } = rig.store;
  const { id } = await budgets.create({ teamId: rig.repo.teamId, period: "month", limitUsd: 0 });
  const task = await rig.submit({ mode: "auto" });
  await task.settles("waiting", "budget");

  // Each raise is less than any call costs.
  for (let calls = 1; calls <= replies.length; calls++) {
    if (calls === replies.length - 1) await commands.compact(task.id, ADMIN);
    await budgets.update(id, { limitUsd: (await budgets.get(id)).spentUsd + 1e-7 });
    await expect.poll(() => rig.model.requests.length).toBeGreaterThanOrEqual(calls);
    await (calls < replies.length ? task.settles("waiting", "budget") : task.settles("finished"));
    expect(rig.model.requests).toHaveLength(calls);
  }
  const billed = (await task.events()).filter(({ data }) => "usage" in data).map(({ type }) => type);
  expect(billed).toEqual([
    ...["model.replied", "classifier.decided", "model.replied", "classifier.decided"],
    ...["model.failed", "model.replied", "context.compacted", "model.replied"],
  ]);
  expect((await budgets.get(id)).spentUsd).toBeCloseTo((await task.get()).usage.knownUsd, 9);
});

test("two workers keep to a repo's limit, and start another person's task before the rest of a batch", async () => {
  const first = Promise.withResolvers<void>();
  const rig = await startRig({ script: () => ({ ...DONE, hold: first.promise }), repo: { maxRunning: 1 } });
  await rig.addWorker("second");
  const running = await rig.submit();
  await running.reaches("running");
  const rest = [await rig.submit(), await rig.submit()];
  const request = { repoId: rig.repo.id, prompt: "Do one thing" };
  const single = rig.follow((await rig.store.commands.create(request, { id: "member", name: "Member" })).id);
  await expect.poll(async () => (await single.get()).reason?.code).toBe("repoBusy");
  first.resolve();

  const times: string[] = [];
  for (const task of [running, single, ...rest]) {
    await task.settles("finished");
    times.push(
      ...(await task.all("status.changed")).flatMap(({ data, at }) => (data.status === "queued" ? [] : at)),
    );
  }
  expect(times).toEqual(times.toSorted());
});
