import type { Scope } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { startModelServer } from "@nightjar/testing/model-server";
import { afterAll, describe, expect, test } from "vitest";
import {
  COMMAND,
  createInstallation,
  type Headers,
  notices,
  type Operation,
  parkOn,
  readOperations,
  runTask,
  signInAs,
  step,
  storedRows,
  TOKEN,
} from "./harness.ts";
import { allSamples } from "./samples.ts";
import { watch } from "./sockets.ts";

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const modelServer = stack.adopt(await startModelServer(() => ({})), (server) => server.close());
const api = await stack.use(await createInstallation()).addApi();
const admin = new NightjarClient({ baseUrl: api.url, token: TOKEN });
const { db } = api.store;

const { task, approvalId } = await parkOn(api, COMMAND);
const { teamId, repoId } = task;
const samples = await allSamples({ api, task, approvalId }, modelServer.url);
await (await runTask(api)).lease.append(step());
const bestOf = await admin.createBestOf({ repoId, prompt: "Fix it", attempts: 2 });
const otherTeam = await admin.people.createTeam({ name: "Others" });
await admin.people.renameTeam(teamId, { name: "Checkout" });

/** The first team's things, by the start of their paths. */
const OWNED: Record<string, string> = {
  teams: teamId,
  repos: repoId,
  tasks: task.id,
  approvals: approvalId,
  "best-of": bestOf.id,
  batches: (await db.batch.findFirstOrThrow()).id,
  schedules: (await db.schedule.findFirstOrThrow()).id,
};

const member = await signInAs(api, "member", teamId);
const memberId = (await api.call<{ id: string }>("GET me", undefined, member)).body.id;
await admin.budgets.createBudget({ userId: memberId, period: "day", limitUsd: 1000 });

async function tokenWith(scopes: Scope[]): Promise<Headers> {
  const { secret } = await admin.people.createServiceToken({ name: "CI", scopes, teamIds: [teamId] });
  return { authorization: `Bearer ${secret}` };
}

/** A member elsewhere, so that only the role in the first team can refuse them. */
async function viewerWhoIsMemberElsewhere(): Promise<Headers> {
  const session = await signInAs(api, "viewer", teamId);
  const { id: userId } = (await api.call<{ id: string }>("GET me", undefined, session)).body;
  await db.membership.create({ data: { userId, teamId: otherTeam.id, role: "member" } });
  return session;
}

const CALLERS = {
  nobody: {},
  stranger: await signInAs(api, "member", otherTeam.id),
  viewer: await signInAs(api, "viewer", teamId),
  mixed: await viewerWhoIsMemberElsewhere(),
  member,
  admin: await signInAs(api, "admin"),
  read: await tokenWith(["read"]),
  tasks: await tokenWith(["tasks"]),
  approvals: await tokenWith(["approvals"]),
} satisfies Record<string, Headers>;

const operations = (await readOperations(api)).filter(({ security }) => !security);

function ownedIn({ route }: Operation): string | undefined {
  return OWNED[/^\w+ \/api\/v1\/([^/]+)\/\{id\}/.exec(route)?.[1] ?? ""];
}

function withIds(operation: Operation, id = ownedIn(operation)): string {
  return operation.route.replace("{id}", id ?? "an-id").replaceAll(/\{\w+\}/g, "a".repeat(64));
}

/** Every route refuses an unknown parameter after the guard and before its handler, so nothing changes. */
async function admission(operation: Operation, headers: Headers): Promise<string> {
  const { status } = await api.call(`${withIds(operation)}?unknown=1`, undefined, headers);
  return status === 400 || (status === 200 && operation.operationId === "metrics") ? "yes" : String(status);
}

describe("every route of the OpenAPI document that needs credentials", async () => {
  const table = new Map<Operation, Record<string, string>>();
  for (const operation of operations) {
    const cells = Object.entries(CALLERS).map(async ([name, headers]) => [
      name,
      await admission(operation, headers),
    ]);
    table.set(operation, Object.fromEntries(await Promise.all(cells)));
  }
  const admitting = (name: keyof typeof CALLERS, among = operations) =>
    among.filter((operation) => table.get(operation)?.[name] === "yes").map(({ operationId }) => operationId);
  const changes = operations.filter(({ route }) => !route.startsWith("GET"));

  test("admits an admin, and refuses nobody with 401", () => {
    expect(admitting("admin")).toHaveLength(operations.length);
    expect(new Set([...table.values()].map(({ nobody }) => nobody))).toEqual(new Set(["401"]));
  });

  test("answers another team as if the thing did not exist", async () => {
    const owned = operations.filter(ownedIn);
    expect(admitting("stranger", owned)).toEqual([]);
    for (const operation of owned) {
      const ask = async (id = "") =>
        (await api.call(withIds(operation, id), undefined, CALLERS.stranger)).text.replaceAll(id, "ID");
      expect(await ask(ownedIn(operation)), operation.route).toBe(await ask("no-such-id"));
    }
  });

  test("lets a viewer change nothing of the team's, whatever they are elsewhere", () => {
    expect(admitting("mixed", changes.filter(ownedIn))).toEqual([]);
    expect(admitting("read", changes)).toEqual(admitting("viewer", changes));
  });

  test("admits whom the table says", async () => {
    const line = (first: string, cells: string[]) =>
      `${first.padEnd(56)}${cells.map((cell) => cell.padEnd(9)).join("")}`.trimEnd();
    const rows = [...table].map(([{ route }, cells]) =>
      line(route.replace("/api/v1", ""), Object.values(cells)),
    );
    await expect(`${[line("", Object.keys(CALLERS)), ...rows].join("\n")}\n`).toMatchFileSnapshot(
      "__snapshots__/roles.txt",
    );
  });

  test("refuses a body that names the team's things from another team and from a viewer", async () => {
    const naming = Object.entries(samples).filter(
      ([id, [, body]]) =>
        id !== "decideMany" &&
        admitting("member").includes(id) &&
        Object.values(OWNED).some((own) => JSON.stringify(body).includes(own)),
    );
    expect(naming.map(([id]) => id)).toEqual(expect.arrayContaining(["createTask", "createBatch"]));
    const before = await storedRows(api);
    for (const [id, [route, body]] of naming) {
      expect((await api.call(route, body, CALLERS.stranger)).status, id).toBeOneOf([404, 422]);
      if (admitting("viewer").includes(id)) continue;
      expect((await api.call(route, body, CALLERS.mixed)).status, id).toBe(403);
    }
    expect(await storedRows(api)).toBe(before);
  });

  test("answers each approval of an inbox decision by itself, and another team's as one that is gone", async () => {
    const body = { approvalIds: ["no-such-id", approvalId], decision: "deny" };
    const decide = async (headers: Headers) =>
      (await api.call("POST inbox/decisions", body, headers)).body.items;
    const gone = { outcome: "settled", message: "Its task is gone." };
    expect(await decide(CALLERS.stranger)).toMatchObject([gone, gone]);
    expect(await decide(CALLERS.mixed)).toMatchObject([gone, { outcome: "refused" }]);
    expect((await api.store.approvals.get(approvalId)).status).toBe("pending");
  });
});

test("no list, filter or total shows another team anything of the first", async () => {
  const filters: Record<string, string> = {
    ...{ teamId, repoId, taskId: task.id, batchId: OWNED.batches ?? "", scheduleId: OWNED.schedules ?? "" },
    ...{ userId: memberId, q: "cart", model: task.model },
  };
  const telltales = [...Object.values(OWNED), memberId, task.title, "Checkout", task.repoName, "0.25"];
  const requests = operations
    .filter((operation) => operation.route.startsWith("GET /api") && !operation.route.includes("{"))
    .filter(({ operationId }) => operationId !== "openApi")
    .flatMap(({ route, parameters = [] }) => [
      route,
      ...parameters.flatMap(({ name }) => (name in filters ? `${route}?${name}=${filters[name]}` : [])),
      ...(parameters.some(({ name }) => name === "by") ? [`${route}?by=person`, `${route}?by=repo`] : []),
    ]);
  const unused = [...Object.keys(filters), "by"].filter((name) => !requests.join().includes(`?${name}=`));
  expect(unused).toEqual([]);
  const telling = async (headers: Headers) => {
    const found: string[] = [];
    for (const request of requests) {
      const { text } = await api.call(request, undefined, headers);
      if (telltales.some((word) => text.includes(word) && !request.includes(word))) found.push(request);
    }
    return found;
  };
  expect(await telling(CALLERS.stranger)).toEqual([]);
  const lists = ["tasks", "repos", "approvals", "batches", "schedules", "inbox", "budgets", "teams"];
  expect(await telling(CALLERS.viewer)).toEqual(
    expect.arrayContaining(lists.map((list) => `GET /api/v1/${list}`)),
  );
});

test("a task's room and the news of tasks reach the team and admins, and nobody else", async () => {
  const connect = (name: keyof typeof CALLERS) => watch(api, { headers: CALLERS[name] });
  await expect(connect("nobody")).rejects.toThrow("Sign in");
  for (const name of ["tasks", "approvals"] as const) await expect(connect(name)).rejects.toThrow("scope");
  const stranger = await connect("stranger");
  const insiders = await Promise.all((["viewer", "mixed", "member", "admin", "read"] as const).map(connect));

  const { task: running, lease } = await runTask(api);
  expect(await stranger.subscribe(running.id)).toEqual({
    ok: false,
    message: `There is no task with the id ${running.id}.`,
  });
  for (const insider of insiders) expect(await insider.subscribe(running.id)).toEqual({ ok: true });
  await lease.append(notices(1));
  api.store.feed.publishLive({
    taskId: running.id,
    channel: "text",
    afterSeq: 5,
    offset: 0,
    text: "Private",
  });
  for (const { seqs, tasks, text } of insiders) {
    await expect.poll(() => [seqs.at(-1), text(), tasks.at(-1)?.id]).toEqual([5, "Private", running.id]);
  }

  // News of the stranger's own task comes later on the same socket, so anything else would be there by then.
  const repo = await api.store.repos.create({
    name: "own",
    url: "https://git.example.test/a.git",
    teamId: otherTeam.id,
  });
  const own = await admin.createTask({ repoId: repo.id, prompt: "Ours" });
  await expect.poll(() => stranger.tasks.at(-1)?.id).toBe(own.id);
  expect([stranger.tasks.length, stranger.seqs, stranger.chunks]).toEqual([1, [], []]);
});
