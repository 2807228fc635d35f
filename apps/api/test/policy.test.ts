import { DEFAULT_SETTINGS, type PolicyTest, type ServerPolicyReply, type Task } from "@nightjar/protocol";
import { afterAll, beforeEach, expect, test } from "vitest";
import { addRepo, addTask, createInstallation, refusal, runTask, signInAs } from "./harness.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();
beforeEach(async () => void (await api.store.db.serverPolicy.deleteMany()));

const change = (body: object) => api.call<ServerPolicyReply>("PATCH policy", body);
const judge = async (body: object) => (await api.call<PolicyTest>("POST policy/test", body)).body;

test("the defaults hold until an admin edits them, and can be had back", async () => {
  const subject = "git reset --hard HEAD~1";
  expect(await judge({ subject })).toMatchObject({ decision: "deny", rule: { layer: "server" } });
  await change({ settings: { permissions: { ask: ["Bash(git reset *)"] } } });
  await change({ allowBypass: true });
  expect(await judge({ subject })).toMatchObject({
    decision: "ask",
    rule: { text: "Bash(git reset *)", layer: "server" },
  });
  expect((await change({ settings: null })).body).toEqual({
    ...{ settings: DEFAULT_SETTINGS, defaults: DEFAULT_SETTINGS, allowBypass: true, classifierModel: null },
    allowTerminal: true,
  });
});

test("a bad policy is refused by its field, and a member can read and test but not change it", async () => {
  const malformed = { permissions: { deny: ["Bash(rm *)", "bash(ls)"] } };
  expect(refusal(await change({ settings: malformed }))).toEqual([422, "settings.permissions.deny.1"]);
  expect(refusal(await change({ classifierModel: "openai/none" }))).toEqual([422, "classifierModel"]);
  const member = await signInAs(api, "member");
  expect(refusal(await api.call("PATCH policy", { allowBypass: true }, member))).toEqual([403]);
  expect((await api.call("POST policy/test", { subject: "ls" }, member)).status).toBe(200);
  expect((await api.call("GET policy", undefined, member)).body).toMatchObject({
    settings: DEFAULT_SETTINGS,
    allowBypass: false,
  });
});

test("the tester counts the repo's settings, and its files as its latest task read them", async () => {
  const { task, lease } = await runTask(api);
  const { repoId } = task;
  await api.store.repos.update(repoId, {
    settings: { sandbox: { network: { allowedDomains: ["*.a.test"] } } },
  });
  const vendored = { repoId, kind: "edit", subject: "vendor/a.js" };
  expect(await judge(vendored)).toMatchObject({ decision: "allow", filesCommit: null });

  const commit = "a".repeat(40);
  const fileSettings = [{ permissions: { deny: ["Edit(/vendor/**)"], allow: ["Bash(make *)"] } }];
  const data = { baseBranch: "main", baseCommit: commit, settingsCommit: commit, fileSettings };
  await lease.append([{ type: "base.pinned", data }]);
  expect(await judge(vendored)).toMatchObject({
    decision: "deny",
    rule: { layer: "files" },
    filesCommit: commit,
  });
  const make = { repoId, subject: "make lint", mode: "default" };
  expect(await judge(make)).toMatchObject({ decision: "ask", rule: null, rules: ["Bash(make lint)"] });
  await api.store.repos.update(repoId, { trusted: true });
  expect(await judge(make)).toMatchObject({ decision: "allow", rule: { layer: "files" } });

  const host = async (subject: string, mode?: string) =>
    (await judge({ repoId, kind: "host", subject, mode })).decision;
  expect([
    await host("https://b.a.test/x"),
    await host("b.a.test:81"),
    await host("a.test", "dontAsk"),
  ]).toEqual([...["allow", "ask", "deny"]]);
  expect(refusal(await api.call("POST policy/test", { kind: "host", subject: "*.test" }))).toEqual([
    422,
    "subject",
  ]);
  expect(refusal(await api.call("POST policy/test", { subject: "ls", repoId: "none" }))).toEqual([
    422,
    "repoId",
  ]);
});

test("bypassPermissions needs an admin's leave, and a repo can still switch it off", async () => {
  const { id, repoId } = await addTask(api);
  const mode = "bypassPermissions";
  const start = () => api.call("POST tasks", { repoId, prompt: "Go", mode });
  expect(refusal(await start())).toEqual([422, "mode"]);
  expect(refusal(await api.call(`PATCH tasks/${id}`, { mode }))).toEqual([422, "mode"]);
  await change({ allowBypass: true });
  expect((await start()).status).toBe(201);
  await api.store.repos.update(repoId, {
    settings: { permissions: { disableBypassPermissionsMode: "disable" } },
  });
  expect(refusal(await start())).toEqual([422, "mode"]);
});

test("a task keeps its own rules through other changes, and cannot except a file", async () => {
  const { id: repoId } = await addRepo(api);
  const start = (permissions: object) =>
    api.call<Task>("POST tasks", { repoId, prompt: "Go", settings: { permissions } });
  const { body: task } = await start({ deny: ["Bash(rm *)"] });
  expect((await api.call<Task>(`PATCH tasks/${task.id}`, { mode: "plan" })).body.settings).toEqual({
    permissions: { deny: ["Bash(rm *)"] },
  });
  expect(refusal(await start({ readExceptions: [".env"] }))).toEqual([
    422,
    "settings.permissions.readExceptions",
  ]);
  expect(refusal(await start({ deny: ["Bash("] }))).toEqual([422, "settings.permissions.deny.0"]);
});
