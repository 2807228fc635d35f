import { rename } from "node:fs/promises";
import { type NewEvent, type Report, SERVICE_ACTOR, type Task } from "@nightjar/protocol";
import { proofFinished } from "@nightjar/testing/proof-fixtures";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { addDays, nightAt, quietUntil, spanOf } from "../../../../packages/store/src/reports/clock.ts";
import { mostThatFit } from "../../../../packages/workspace/src/merge-order.ts";
import { createInstallation, FINISHED, refusal, signInAs, step } from "../../../api/test/harness.ts";
import { answered, asking, forHost, stopped, Team } from "./scene.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();
const { db, reports, commands } = api.store;

function places({ entries }: Report): Record<string, string> {
  return Object.fromEntries(entries.map(({ task, section, action }) => [task.title, `${section} ${action}`]));
}

function pullRequest(state: "open" | "closed" | "merged"): NewEvent[] {
  return [
    {
      type: "pullRequest.saved",
      data: { number: 1, url: "https://git.example.test/1", state, draft: false },
    },
  ];
}

test("every task is in one section, with its reason, proof, cost and next action", async () => {
  await using team = await Team.create(api);
  const batchId = await team.openBatch("Tonight");
  const because = (code: string) => ({ code, message: `Because of ${code}.` });
  const later = new Date(Date.now() + 3_600_000).toISOString();
  const delivered = (title: string, verdict: Task["verdict"], after: NewEvent[] = []) => {
    const { commit } = proofFinished().data;
    return team.run(title, [
      proofFinished({ verdict: "failing", headline: "An earlier round.", handedBack: true }),
      proofFinished({ verdict: verdict ?? "verified", headline: `Headline of ${title}.` }),
      { type: "delivery.finished", data: { branch: "b", commit, tree: commit, files: [] } },
      ...after,
      FINISHED,
    ]);
  };
  const held = (hold: "attempt" | "denied"): NewEvent[] => [
    proofFinished(),
    { type: "delivery.held", data: { commit: proofFinished().data.commit, hold } },
  ];
  await delivered("verified", "verified", pullRequest("open"));
  await delivered("inherited", "noNewFailures");
  await delivered("doubtful", "review");
  await delivered("unchecked", "unchecked");
  await delivered("failing", "failing");
  await delivered("stale", "verified", [{ type: "branch.moved", data: { commit: "a".repeat(40) } }]);
  await delivered("merged", "verified", pullRequest("merged"));
  await delivered("closed", "verified", pullRequest("closed"));
  const pushed = (commit: string): NewEvent => ({
    type: "delivery.finished",
    data: { branch: "b", commit, tree: commit, files: [] },
  });
  const late = [...pullRequest("merged"), pushed("b".repeat(40))];
  await delivered("pushed late", "verified", [...late, ...pullRequest("merged")]);
  await delivered("reopened", "verified", [
    ...[...pullRequest("closed"), pushed("b".repeat(40))],
    ...[...pullRequest("open"), ...pullRequest("closed")],
  ]);
  await delivered("asked later", "verified", answered("Yes.").slice(0, -1));
  await team.run("attempt", [...held("attempt"), FINISHED]);
  await team.run("passed over", [
    ...held("attempt"),
    { type: "attempt.passedOver", data: { by: SERVICE_ACTOR } },
    FINISHED,
  ]);
  await team.run("denied", [...held("denied"), FINISHED]);
  await team.run("question", answered("It is 42."));
  await team.run("approval", asking(forHost("packages.example.test")));
  await team.run("over budget", [...step(), ...stopped("waiting", because("budget"), later)]);
  await team.run("cut short", [...step(), ...stopped("waiting", because("batchDeadline"))]);
  await team.run("never funded", stopped("waiting", because("batchBudget")));
  await team.run("dependent", stopped("waiting", because("dependency")));
  await team.run("step limit", stopped("waiting", because("maxSteps")));
  await team.run("rate limit", stopped("waiting", because("rateLimit"), later));
  await team.run("a later release's wait", stopped("waiting", because("novel")));
  await team.run("broken", stopped("failed", because("setup")));
  await team.run("at work", []);
  await commands.cancel((await team.queue("cancelled")).id, SERVICE_ACTOR);
  await team.queue("queued");

  const { body: report } = await api.call<Report>(`GET batches/${batchId}/report`);
  expect(places(report)).toEqual({
    ...{ verified: "ready openPullRequest", inherited: "ready review", "asked later": "ready review" },
    ...{ doubtful: "review review", unchecked: "review review", stale: "review review" },
    ...{
      question: "answered open",
      approval: "blocked decide",
      attempt: "blocked choose",
      denied: "blocked open",
    },
    ...{
      "over budget": "blocked raiseBudget",
      "cut short": "blocked resumeBatch",
      "step limit": "blocked open",
    },
    ...{ "a later release's wait": "blocked retry", failing: "failed review", broken: "failed retry" },
    ...{ "never funded": "notStarted resumeBatch", dependent: "notStarted open", queued: "notStarted open" },
    ...{ "at work": "running open", "rate limit": "running open", cancelled: "settled open" },
    ...{
      merged: "settled openPullRequest",
      "pushed late": "review review",
      reopened: "settled openPullRequest",
      closed: "settled openPullRequest",
      "passed over": "settled open",
    },
  });
  const entry = (title: string) => report.entries.find(({ task }) => task.title === title);
  expect(entry("doubtful")).toMatchObject({
    reason: "Headline of doubtful.",
    proof: { verdict: "review", headline: "Headline of doubtful.", files: 1 },
  });
  expect(entry("pushed late")?.reason).toContain("after its pull request was merged");
  expect(entry("approval")?.reason).toBe("It asks to reach packages.example.test:443");
  expect(entry("question")).toMatchObject({ proof: null, task: { summary: "It is 42." } });
  expect(report.totals).toMatchObject({ tasks: 27, knownUsd: 1, sections: { ready: 3, blocked: 7 } });
  expect(places(await reports.ofNight(team.id))).toMatchObject({ queued: "notStarted open" });

  const stranger = await signInAs(
    api,
    "member",
    (await db.team.create({ data: { id: "other", name: "Other" } })).id,
  );
  for (const path of [`batches/${batchId}/report`, `teams/${team.id}/report`])
    expect(refusal(await api.call(`GET ${path}`, undefined, stranger))).toEqual([404]);
  await db.trialMerge.deleteMany();
});

describe("nights", () => {
  test("a task is in each night in which it changed status or was left open, whatever the hour is set to", async () => {
    await using team = await Team.create(api);
    await reports.setNight(team.id, { timeZone: "Europe/Berlin", hour: 9 });
    const moveTo = async ({ id }: Task, time: string, afterSeq = 0) => {
      const at = new Date(time);
      await db.event.updateMany({ where: { taskId: id, seq: { gt: afterSeq } }, data: { at } });
      await db.task.update({
        where: { id },
        data: { updatedAt: at, ...(afterSeq === 0 && { createdAt: at }) },
      });
    };
    await moveTo(await team.run("on the hour", answered("Yes.")), "2025-03-29T08:00:00.000Z");
    await moveTo(await team.run("just after", answered("Yes.")), "2025-03-29T08:00:00.001Z");
    await moveTo(await team.run("summer time", answered("Yes.")), "2025-03-30T07:30:00Z");
    await moveTo(await team.run("waiting", asking(forHost("a.example.test"))), "2025-03-30T01:00:00Z");
    const twice = await team.run("followed up", answered("Yes."));
    await moveTo(twice, "2025-03-29T01:00:00Z");
    await team.play(await commands.message(twice.id, "And?", SERVICE_ACTOR), answered("No."));
    await moveTo(twice, "2025-03-31T01:00:00Z", twice.lastSeq);
    const nights = () =>
      Promise.all(
        ["28", "29", "30", "31"].map(async (day) =>
          Object.keys(places(await reports.ofNight(team.id, `2025-03-${day}`))),
        ),
      );
    expect(await nights()).toEqual([
      [],
      ["on the hour", "followed up"],
      ["just after", "waiting"],
      ["summer time", "followed up", "waiting"],
    ]);
    await reports.setNight(team.id, { timeZone: "UTC", hour: 23 });
    expect(await nights()).toEqual([
      [],
      ["on the hour", "just after", "followed up"],
      ["summer time", "waiting"],
      ["followed up", "waiting"],
    ]);
    expect((await reports.ofNight(team.id, "2025-03-29")).night).toMatchObject({
      earlier: null,
      later: "2025-03-30",
    });
    expect(refusal(await api.call(`GET teams/${team.id}/report?night=2999-01-01`))).toEqual([422, "night"]);
    expect(refusal(await api.call(`GET teams/${team.id}/report?night=2025-02-30`))).toEqual([400, "night"]);
    const badZone = await api.call(`PUT teams/${team.id}/night`, { timeZone: "Mars/Base", hour: 9 });
    expect(refusal(badZone)).toEqual([400, "timeZone"]);
  });

  test("every instant is in one night, which ends at the hour on the team's clocks", () => {
    const zones = [
      "Europe/Berlin",
      "America/Santiago",
      "Australia/Lord_Howe",
      "Pacific/Kiritimati",
      "Etc/GMT+12",
    ];
    const changes = ["2027-03-28", "2027-10-31", "2027-04-04", "2027-09-05", "2027-10-03"];
    const arbitraries = [
      fc.constantFrom(...zones),
      fc.nat(23),
      fc.constantFrom(...changes),
      fc.nat(4 * 72),
    ] as const;
    const property = fc.property(...arbitraries, (timeZone, hour, change, quarters) => {
      const now = new Date(Date.parse(addDays(change, -1)) + quarters * 900_000);
      const date = nightAt(now, { timeZone, hour });
      const { from, until } = spanOf(date, { timeZone, hour });
      expect(from < now && now <= until).toBe(true);
      expect(Math.abs(until.getTime() - from.getTime() - 86_400_000)).toBeLessThanOrEqual(3_600_000);
      // An hour that the clocks skip ends at the next.
      expect([hour, hour + 1].map((each) => `${date} ${String(each).padStart(2, "0")}`)).toContain(
        until.toLocaleString("sv", { timeZone }).slice(0, 13),
      );
    });
    const examples: [string, number, string, number][] = [
      ["Europe/Berlin", 2, "2027-03-28", 96],
      ["Europe/Berlin", 2, "2027-10-31", 96],
      ["America/Santiago", 0, "2027-09-05", 96],
    ];
    fc.assert(property, { seed: 1, numRuns: 100, examples });
  });

  test.each([
    ["22:00", "07:00", "2027-03-27T20:59:59Z", null],
    ["22:00", "07:00", "2027-03-27T21:00:00Z", "2027-03-28T05:00:00.000Z"],
    ["22:00", "07:00", "2027-03-28T05:00:00Z", null],
    ["12:00", "13:30", "2027-01-05T11:10:00Z", "2027-01-05T12:30:00.000Z"],
    ["12:00", "13:30", "2027-01-05T23:10:00Z", null],
  ])("quiet hours from %s until %s in Berlin, at %s, end at %s", (from, until, now, end) => {
    expect(quietUntil({ from, until, timeZone: "Europe/Berlin" }, new Date(now))?.toISOString() ?? null).toBe(
      end,
    );
  });
});

describe("the trial merge", () => {
  const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n6\n7\n${last}\n`;

  test("names conflicts, gives an order that git can follow, pushes nothing, and follows the tips", async () => {
    await using team = await Team.create(api, "Shop", { "größe.js": lines("1", "8"), "tax.js": "5\n" });
    const batchId = await team.openBatch("Tonight");
    const both = await team.deliver("both ends", { files: { "größe.js": lines("x", "x") } });
    const top = await team.deliver("top", { files: { "größe.js": lines("top", "8") }, verdict: "review" });
    const bottom = await team.deliver("bottom", { files: { "größe.js": lines("1", "bottom") } });
    await team.deliver("on top", { files: { "größe.js": lines("on top", "8") }, parent: top });
    const tax = await team.deliver("tax", { files: { "tax.js": "7\n" } });
    await team.deliver("on both ends", { files: { "b.js": "b\n" }, parent: both });
    await team.git.commit({ "tax.js": "6\n" });
    await team.deliver("on tax", { files: { "c.js": "c\n" }, parent: tax });
    const refs = await team.git.git("for-each-ref");

    const read = async () => {
      const report = await reports.ofBatch(batchId);
      const task = (id: string) => report.entries.find((entry) => entry.task.id === id)?.task as Task;
      const [merge] = report.merges;
      const branches = (merge?.result?.branches ?? []).map((each) => ({ ...each, ...task(each.taskId) }));
      return {
        report,
        merge,
        task,
        branches,
        outcomes: branches.map(({ title, outcome }) => `${title}: ${outcome}`),
      };
    };
    const afterAWhile = async () => {
      await db.trialMerge.updateMany({ data: { checkedAt: new Date(0) } });
      await read();
      await team.tryMerges();
      return read();
    };
    expect((await read()).merge).toMatchObject({ status: "pending", result: null });
    await Promise.all([team.tryMerges(), team.tryMerges()]);
    const first = await read();
    expect(first.outcomes).toEqual([
      ...[
        "bottom: clean",
        "top: clean",
        "on top: clean",
        "tax: conflictsWithBase",
        "on tax: conflictsWithBase",
      ],
      ...["both ends: conflictsWithOthers", "on both ends: needsParent"],
    ]);
    const files = { paths: ["größe.js"], count: 1 };
    expect(first.merge?.result?.conflicts).toEqual(
      [bottom, top].map(({ id }) => ({ taskIds: [both.id, id], files })),
    );
    expect(places(first.report)).toMatchObject({ tax: "review review", "both ends": "ready review" });
    expect(await team.git.git("for-each-ref")).toBe(refs);

    for (const { branch } of first.branches.slice(0, 3)) await team.git.git("merge", "--no-edit", branch);
    await team.git.git("branch", "-D", tax.branch);
    const second = await afterAWhile();
    expect(second.merge?.result?.baseCommit).toBe(await team.git.git("rev-parse", "main"));
    expect(places(second.report)).toMatchObject({
      top: "settled open",
      tax: "settled open",
      "both ends": "review review",
    });

    await rename(team.git.path, `${team.git.path}-away`);
    expect((await afterAWhile()).merge).toMatchObject({ status: "done", result: second.merge?.result });
    await db.trialMerge.updateMany({
      where: { unseenSince: { not: null } },
      data: { dueAt: new Date(0), unseenSince: new Date(0) },
    });
    expect((await afterAWhile()).merge).toMatchObject({
      status: "failed",
      result: null,
      problem: "No worker found the repo's path.",
    });
    await rename(`${team.git.path}-away`, team.git.path);
    await team.deliver("late", { files: { "late.js": "late\n" } });
    expect((await read()).merge?.status).toBe("pending");
    await team.tryMerges();
    expect((await read()).outcomes[0]).toBe("late: clean");
  });

  test("follows a stack whose parent is the newer task, or was merged on an earlier night", async () => {
    await using team = await Team.create(api);
    const batchId = await team.openBatch("Tonight");
    const queued = await team.queue("child");
    const parent = await team.deliver("parent", { files: { "a.js": "a\n" } });
    const child = await team.deliver("child", { files: { "b.js": "b\n" }, parent, queued });
    await db.batchEntry.createMany({
      data: [
        { batchId, position: 0, taskId: child.id, afterTaskId: parent.id },
        { batchId, position: 1, taskId: parent.id },
      ],
    });
    const tried = async (read: () => Promise<Report>) => {
      await read();
      await team.tryMerges();
      const { merges } = await read();
      return merges.map(({ baseBranch, result }) => [
        baseBranch,
        result?.branches.map(({ taskId }) => taskId),
      ]);
    };
    expect(await tried(() => reports.ofBatch(batchId))).toEqual([["main", [parent.id, child.id]]]);
    expect((await reports.ofBatch(batchId)).entries.map(({ parentId }) => parentId)).toEqual([
      null,
      parent.id,
    ]);

    await team.play(await commands.message(parent.id, "And?", SERVICE_ACTOR), [
      ...pullRequest("merged"),
      FINISHED,
    ]);
    await team.git.git("merge", "--no-edit", parent.branch);
    await team.git.git("branch", "-D", parent.branch);
    const at = new Date("2025-03-29T01:00:00Z");
    await db.event.updateMany({ where: { taskId: parent.id }, data: { at } });
    await db.task.update({ where: { id: parent.id }, data: { createdAt: at, updatedAt: at } });
    const night = { timeZone: "UTC", hour: (new Date().getUTCHours() + 6) % 24 };
    await reports.setNight(team.id, night);
    expect(await tried(() => reports.ofNight(team.id))).toEqual([["main", [child.id]]]);
  });

  test.runIf(IS_FULL_RUN)(
    "sees renames, files against folders, squashes and rewritten branches",
    async () => {
      await using team = await Team.create(api, "Shop", { "old.js": lines("1", "8") });
      const batchId = await team.openBatch("Tonight");
      await team.deliver("file", { files: { docs: "a\n" } });
      await team.deliver("folder", { files: { "docs/a.md": "a\n" } });
      await team.deliver("rename", { files: { "old.js": null, "new.js": lines("1", "8") } });
      await team.deliver("edit", { files: { "old.js": lines("x", "8") } });
      await team.deliver("squashed", { files: { "s.js": "s\n" } });
      await team.git.commit({ "s.js": "s\n" });
      const { branch } = await team.deliver("rewritten", { files: { "r.js": "r\n" } });
      await team.git.git(
        "branch",
        "-f",
        branch,
        await team.git.git("commit-tree", "main^{tree}", "-m", "Anew"),
      );
      await reports.ofBatch(batchId);
      await team.tryMerges();
      const { entries, merges } = await reports.ofBatch(batchId);
      const title = (id: string) => entries.find(({ task }) => task.id === id)?.task.title;
      expect(
        merges[0]?.result?.branches.map(({ taskId, outcome }) => `${title(taskId)}: ${outcome}`),
      ).toEqual([
        ...["file: clean", "rename: clean", "edit: clean"],
        ...["squashed: inBase", "rewritten: unrelated", "folder: conflictsWithOthers"],
      ]);
      expect(merges[0]?.result?.conflicts).toMatchObject([{ files: { paths: ["docs"] } }]);
    },
  );

  test("keeps as many branches as any choice could", () => {
    const branch = fc.record({ parent: fc.nat(20), isReady: fc.boolean() });
    const pairs = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 12 });
    const property = fc.property(
      fc.array(branch, { minLength: 8, maxLength: 8 }),
      pairs,
      (drawn, drawnPairs) => {
        const all = drawn.map(({ parent, isReady }, index) => ({
          ...{ taskId: `${index}`, isReady },
          parentId: parent < index ? `${parent}` : null,
        }));
        const conflicts = drawnPairs.filter(([a, b]) => a !== b).map((pair) => pair.map(String));
        const fits = (some: typeof all) => {
          const ids = new Set([null, ...some.map(({ taskId }) => taskId)]);
          return (
            some.every(({ parentId }) => ids.has(parentId)) &&
            !conflicts.some((pair) => pair.every((id) => ids.has(id)))
          );
        };
        const choices = Array.from({ length: 256 }, (_, bits) =>
          all.filter((_each, index) => bits & (1 << index)),
        );
        const kept = mostThatFit(all, conflicts);
        expect([fits(kept), kept.length]).toEqual([
          true,
          Math.max(...choices.filter(fits).map(({ length }) => length)),
        ]);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
