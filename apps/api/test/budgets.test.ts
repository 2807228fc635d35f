import { randomUUID } from "node:crypto";
import type {
  ApprovalRequest,
  Budget,
  CreateBudgetRequest,
  DecisionResult,
  Inbox,
  Me,
  NewEvent,
  Page,
  Repo,
  Task,
} from "@nightjar/protocol";
import { NO_USAGE } from "@nightjar/protocol";
import * as fc from "fast-check";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import {
  type ApiNode,
  addRepo,
  COMMAND,
  createInstallation,
  type Headers,
  MODEL,
  refusal,
  signInAs,
} from "./harness.ts";

interface Person {
  headers: Headers;
  me: Me & { id: string };
}

const ALL_READ = Number.MAX_SAFE_INTEGER;
const HOUR_MS = 3_600_000;

let api: ApiNode;
let repo: Repo;
let foreignRepo: Repo;
let member: Person;
let colleague: Person;
let viewer: Person;
let stranger: Person;

beforeAll(async () => {
  const installation = await createInstallation();
  api = await installation.addApi();
  repo = await addRepo(api);
  const { id: teamId } = await api.store.db.team.create({ data: { id: "z-other", name: "Other" } });
  foreignRepo = await api.store.repos.create({ name: "theirs", url: "/theirs", teamId });
  async function person(role: "member" | "viewer", { teamId }: Repo): Promise<Person> {
    const headers = await signInAs(api, role, teamId);
    return { headers, me: (await api.call<Person["me"]>("GET me", undefined, headers)).body };
  }
  member = await person("member", repo);
  colleague = await person("member", repo);
  viewer = await person("viewer", repo);
  stranger = await person("member", foreignRepo);
  return () => installation[Symbol.asyncDispose]();
});

afterEach(async () => {
  const { db } = api.store;
  await Promise.all([db.task.deleteMany(), db.spend.deleteMany(), db.budget.deleteMany()]);
});

async function start({ me: { id, name } }: Person, { id: repoId }: Repo = repo) {
  const task = await api.store.commands.create({ repoId, prompt: "Fix the cart" }, { id, name });
  const lease = await api.store.acquireLease(task.id, HOUR_MS);
  if (!lease) throw new Error("The task was not queued.");
  return { task, lease };
}

describe("budgets", () => {
  const create = async (request: CreateBudgetRequest) =>
    (await api.call<Budget>("POST budgets", request)).body;
  const list = async (headers?: Headers) =>
    (await api.call<Page<Budget>>("GET budgets", undefined, headers)).body.items;
  const stopFor = (task: Task) => api.store.budgetGate.stopFor(task);

  function call(usd: number | null): NewEvent {
    const usage = { ...NO_USAGE, usd };
    return {
      type: "model.replied",
      data: { model: MODEL, readSeq: 0, blocks: [], stopReason: "end", usage, durationMs: 1 },
    };
  }

  test("are set by admins, and seen by those they concern", async () => {
    const request = { teamId: repo.teamId, period: "day", limitUsd: 5 } as const;
    const team = await create(request);
    const own = await create({ userId: member.me.id, period: "month", limitUsd: 50 });
    expect(team).toMatchObject({ timeZone: "UTC", warnAtPercent: 80, spentUsd: 0, state: "ok" });
    expect(await list()).toEqual([team, own]);
    expect(await list(member.headers)).toEqual([team, own]);
    expect(await list(colleague.headers)).toEqual([team]);
    expect(await list(viewer.headers)).toEqual([team]);
    expect(await list(stranger.headers)).toEqual([]);
    expect(refusal(await api.call(`PATCH budgets/${own.id}`, { limitUsd: 99 }, member.headers))).toEqual([
      403,
    ]);
    expect(refusal(await api.call("POST budgets", request))).toEqual([409]);
  });

  test.each([
    [{}, 422, "teamId"],
    [{ teamId: "z-other", userId: "someone" }, 422, "userId"],
    [{ userId: "nobody" }, 422, "userId"],
    [{ teamId: "z-other", timeZone: "Europe/Atlantis" }, 422, "timeZone"],
    [{ teamId: "z-other", timeZone: "+02:00" }, 400, "timeZone"],
    [{ teamId: "z-other", limitUsd: -1 }, 400, "limitUsd"],
  ])("refuse %j", async (fields, ...expected) => {
    expect(refusal(await api.call("POST budgets", { period: "day", limitUsd: 5, ...fields }))).toEqual(
      expected,
    );
    expect(await list()).toEqual([]);
  });

  test.each([
    ["Europe/Berlin", "day", "2026-03-29T12:00Z", "2026-03-28T23:00", "2026-03-29T22:00"],
    ["Asia/Kathmandu", "month", "2026-01-31T18:15Z", "2026-01-31T18:15", "2026-02-28T18:15"],
    // Midnight comes twice there on this day.
    ["America/Havana", "day", "2025-11-02T04:30Z", "2025-11-01T04:00", "2025-11-02T05:00"],
  ] as const)("in %s, the %s around %s is from %s to %s", async (timeZone, period, at, from, to) => {
    const { id } = await create({ teamId: repo.teamId, period, timeZone, limitUsd: 5 });
    const expected = { startsAt: `${from}:00.000Z`, endsAt: `${to}:00.000Z` };
    expect(await api.store.budgets.get(id, new Date(at))).toMatchObject(expected);
  });

  test("have periods that hold each moment, and join without a gap", async () => {
    const { id } = await create({ teamId: repo.teamId, period: "day", limitUsd: 5 });
    const zones = fc.constantFrom(
      "America/Santiago",
      "Australia/Lord_Howe",
      "Atlantic/Azores",
      "Pacific/Chatham",
    );
    const moments = fc.date({
      min: new Date("2024-01-01"),
      max: new Date("2030-01-01"),
      noInvalidDate: true,
    });
    const property = fc.asyncProperty(
      zones,
      fc.constantFrom("day", "month"),
      moments,
      async (timeZone, period, at) => {
        await api.store.db.budget.update({ where: { id }, data: { timeZone, period } });
        const { startsAt, endsAt } = await api.store.budgets.get(id, at);
        expect([startsAt <= at.toISOString(), at.toISOString() < endsAt]).toEqual([true, true]);
        expect((await api.store.budgets.get(id, new Date(endsAt))).startsAt).toBe(endsAt);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test("count priced calls of their holder in their period, and warn before they stop a task", async () => {
    const { id, startsAt, endsAt } = await create({ teamId: repo.teamId, period: "month", limitUsd: 1 });
    const { task, lease } = await start(member);
    await (await start(stranger, foreignRepo)).lease.append([call(9)]);
    const earlier = { taskId: "gone", model: MODEL, at: new Date(Date.parse(startsAt) - HOUR_MS / 4) };
    await api.store.db.spend.create({
      data: { ...earlier, teamId: repo.teamId, repoId: repo.id, usd: 9, unpricedCalls: 1 },
    });
    const states = [];
    await lease.append([call(null)]);
    for (let calls = 1; calls <= 10; calls++) {
      expect(await stopFor(task)).toBeNull();
      await lease.append([call(0.1)]);
      states.push((await api.store.budgets.get(id)).state);
      await api.store.budgets.warn();
    }
    const announced = await api.store.db.announcement.findMany({
      where: { kind: "budget" },
      orderBy: { id: "asc" },
    });
    expect(announced.map(({ teamId, title }) => [teamId, title])).toEqual(
      ["cannot count", "has used 80% of its monthly budget", "has used up"].map((words) => [
        repo.teamId,
        expect.stringContaining(words),
      ]),
    );
    expect(states).toEqual([...Array(7).fill("ok"), "warning", "warning", "usedUp"]);
    expect(await list()).toMatchObject([{ spentUsd: expect.closeTo(1), unpricedCalls: 1 }]);
    expect(await stopFor(task)).toEqual({
      reason: { code: "budget", message: expect.stringContaining("monthly budget of $1.00") },
      resumeAt: endsAt,
    });
  });

  test("let a task go on once none of them stops it", async () => {
    const team = await create({ teamId: repo.teamId, period: "day", limitUsd: 3 });
    const own = await create({ userId: member.me.id, period: "month", limitUsd: 2.5 });
    const [first, second] = [await start(member), await start(colleague)];
    await first.lease.append([call(2.75)]);
    expect(await stopFor(second.task)).toBeNull();
    await second.lease.append([call(0.25)]);
    for (const { task, lease } of [first, second]) {
      const stop = await stopFor(task);
      await lease.release(
        [{ type: "status.changed", data: { status: "waiting", reason: null, ...stop } }],
        ALL_READ,
      );
    }
    const read = () => Promise.all([first, second].map(({ task }) => api.store.tasks.get(task.id)));
    const released = () => api.store.budgetGate.release().then(read);
    const parked = await read();
    expect(parked).toMatchObject([{ resumeAt: own.endsAt }, { resumeAt: team.endsAt }]);
    expect(parked[0]?.reason?.message).toMatch(/^member has used up their monthly budget\. /);
    expect(await released()).toEqual(parked);

    await api.call(`DELETE budgets/${own.id}`);
    const byTeam = { status: "waiting", reason: parked[1]?.reason, resumeAt: team.endsAt };
    expect(await released()).toMatchObject([byTeam, byTeam]);
    await api.call(`PATCH budgets/${team.id}`, { limitUsd: 4 });
    expect(await released()).toMatchObject([{ status: "queued" }, { status: "queued" }]);
  });
});

describe("the inbox", () => {
  const read = async (headers?: Headers) => (await api.call<Inbox>("GET inbox", undefined, headers)).body;
  const idsIn = ({ items }: Inbox) => items.map(({ entries }) => entries.map(({ approval }) => approval.id));
  const decide = (body: object, headers?: Headers) =>
    api.call<Page<DecisionResult>>("POST inbox/decisions", body, headers);

  function hosts(names: string[], more = {}): ApprovalRequest {
    const listed = names.map((host) => ({ host, port: 443, private: false, ...more }));
    return { kind: "host", callId: randomUUID(), hosts: listed, neededBy: randomUUID() };
  }

  function command(text: string, rules: string[]): ApprovalRequest {
    return {
      ...COMMAND,
      preview: { kind: "command", command: text, cwd: "/workspace" },
      rules,
    } as ApprovalRequest;
  }

  async function ask(request: ApprovalRequest, by = member, on = repo): Promise<string> {
    const approvalId = randomUUID();
    const deadline = new Date(Date.now() + HOUR_MS).toISOString();
    const events: NewEvent[] = [
      { type: "approval.requested", data: { approvalId, request, deadline } },
      {
        type: "status.changed",
        data: { status: "waiting", reason: { code: "approval", message: "Waiting." } },
      },
    ];
    await (await start(by, on)).lease.release(events, ALL_READ);
    return approvalId;
  }

  test("groups what asks for the same, and nothing else, within the caller's teams", async () => {
    const plan: ApprovalRequest = { kind: "plan", callId: "c", plan: "Do it" };
    const expected = [
      [await ask(hosts(["a.test", "b.test"])), await ask(hosts(["b.test", "a.test"]), colleague)],
      [await ask(hosts(["a.test"]))],
      [await ask(hosts(["a.test"], { private: true }))],
      [await ask(hosts(["a.test"], { request: { method: "POST", path: "/" } }))],
      [await ask(command("make a", ["Bash(make:*)"])), await ask(command("make b", ["Bash(make:*)"]))],
      [await ask(command("$(x)", [])), await ask(command("$(x)", []))],
      [await ask(command("$(y)", []))],
      [await ask(plan)],
      [await ask(plan)],
    ];
    const foreign = [await ask(hosts(["a.test"]), stranger, foreignRepo)];
    expect(idsIn(await read(member.headers))).toEqual(expected);
    expect(idsIn(await read())).toEqual([...expected, foreign]);
    expect(await read(stranger.headers)).toMatchObject({ pending: 1, items: [{ teamName: "Other" }] });
    const count = async ({ headers }: Person) => (await api.call("GET inbox/count", undefined, headers)).body;
    expect([await count(member), await count(viewer)]).toEqual([{ pending: 12 }, { pending: 0 }]);
  });

  test("decides only what was named, and says what became of each", async () => {
    const strict = await api.store.repos.create({ name: "strict", url: "/strict", needsOtherApprover: true });
    const request = hosts(["a.test"]);
    const approvalIds = [
      await ask(request),
      await ask(request),
      await ask(request),
      await ask(request, member, strict),
      await ask(hosts(["a.test"], { private: true })),
    ];
    const barred = (await read(member.headers)).items.flatMap(({ entries }) =>
      entries.map((each) => each.barred),
    );
    expect(barred.slice(0, 3)).toEqual([null, null, null]);
    const unseen = await ask(request);
    await api.call(`POST approvals/${approvalIds[1]}/decision`, { decision: "deny" }, colleague.headers);
    const { taskId } = await api.store.approvals.get(approvalIds[2] ?? "");
    await api.call(`POST tasks/${taskId}/cancel`);

    const { body } = await decide({ approvalIds, decision: "allow" }, member.headers);
    expect(body.items.map(({ outcome, message }) => [outcome, message])).toEqual([
      ["decided", null],
      ["settled", "member had already denied it."],
      ["settled", "It was withdrawn."],
      ["refused", barred[3]],
      ["refused", barred[4]],
    ]);
    expect(idsIn(await read())).toEqual([[approvalIds[3], unseen], [approvalIds[4]]]);
    const allowed = await api.store.approvals.get(approvalIds[0] ?? "");
    expect(allowed.decision).toMatchObject({ decision: "allow", scope: "task", by: { id: member.me.id } });
    expect((await api.store.tasks.get(allowed.taskId)).status).toBe("queued");
  });

  test("gives each approval to one of two people who decide at once, and none to a viewer or a stranger", async () => {
    const approvalIds = [await ask(COMMAND), await ask(COMMAND), await ask(COMMAND)];
    const body = { approvalIds, decision: "allow" };
    expect(refusal(await decide(body, viewer.headers))).toEqual([403]);
    const gone = { outcome: "settled", message: "Its task is gone." };
    expect((await decide(body, stranger.headers)).body.items).toMatchObject([gone, gone, gone]);
    const answers = await Promise.all([member, colleague].map(({ headers }) => decide(body, headers)));
    const outcomes = approvalIds.map((_, at) => answers.map(({ body }) => body.items[at]?.outcome).sort());
    expect(outcomes).toEqual(Array(3).fill(["decided", "settled"]));
  });
});
