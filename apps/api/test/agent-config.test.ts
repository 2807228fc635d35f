import type { Repo } from "@nightjar/protocol";
import { withEntry } from "@nightjar/repo-config";
import { NightjarClient } from "@nightjar/sdk";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { afterAll, expect, test } from "vitest";
import { addRepo, createInstallation, TOKEN } from "./harness.ts";

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const api = await stack.use(await createInstallation()).addApi();
const calls = new NightjarClient({ baseUrl: api.url, token: TOKEN }).agentConfig;

const gitWith = async (files: Record<string, string>) =>
  stack.adopt(await createRepo(files), (git) => git.remove());

function remember({ id }: Repo, note: string) {
  return api.store.memories.update(id, { task: { id: "task", title: `Learn ${note}` } }, (text) =>
    withEntry(text, note),
  );
}

test("tasks and a person who write at once lose no entry", async () => {
  const repo = await addRepo(api);
  const { version: baseVersion } = await remember(repo, "first");
  const notes = Array.from({ length: 12 }, (_, index) => `note ${index}`);
  await Promise.all([
    ...notes.map((note) => remember(repo, note)),
    calls.saveMemory(repo.id, { text: "\uFEFF- first, mended\r\n- mine\r\n", baseVersion }),
  ]);
  const { text, version } = await calls.getMemory(repo.id);
  expect(text.split("\n").sort()).toEqual(
    [...notes, "first, mended", "mine"].map((note) => `- ${note}`).sort(),
  );
  const page = await calls.listMemoryChanges(repo.id, { limit: 13 });
  expect([version, page.items[0]?.version]).toEqual([14, 14]);
  expect(await calls.listMemoryChanges(repo.id, { after: page.next ?? "" })).toMatchObject({
    items: [{ version: 1, task: { title: "Learn first" }, by: null, added: ["- first"], removed: [] }],
    next: null,
  });
  await expect(calls.saveMemory(repo.id, { text: "- first, otherwise", baseVersion })).rejects.toMatchObject({
    status: 409,
  });
});

test("a revert takes back one change and keeps later ones, and secrets are masked", async () => {
  const repo = await addRepo(api);
  await api.store.repoSecrets.save(repo.id, {
    name: "KEY",
    kind: "agent",
    attachment: null,
    value: "a-secret-value",
  });
  for (const note of ["one", "wrong", "three"]) await remember(repo, note);
  const wrong = (await calls.listMemoryChanges(repo.id)).items[1]?.id ?? "";
  expect(await calls.revertMemoryChange(repo.id, wrong)).toEqual({ text: "- one\n- three", version: 4 });
  expect((await calls.listMemoryChanges(repo.id)).items[0]).toMatchObject({
    reverts: 2,
    removed: ["- wrong"],
  });
  await expect(calls.revertMemoryChange(repo.id, wrong)).rejects.toMatchObject({ status: 409 });
  await expect(calls.revertMemoryChange((await addRepo(api)).id, wrong)).rejects.toMatchObject({
    status: 404,
  });
  const { text } = await calls.saveMemory(repo.id, { text: "- Log in with a-secret-value", baseVersion: 4 });
  expect(text).toMatch(/^- Log in with .*KEY/);
  await expect(calls.saveMemory(repo.id, { text: "x\n".repeat(2001), baseVersion: 5 })).rejects.toMatchObject(
    { status: 422 },
  );
});

test("a marketplace's plugin stays at the commit that was enabled, and its token goes to its host alone", async () => {
  const far = await gitWith({ "tools/far/commands/go.md": "Go far." });
  const sha = await far.commit({});
  await far.commit({ "tools/far/commands/later.md": "Too late." });
  const farServer = stack.adopt(await startGitHttpServer(far), (server) => server.close());
  const plugins = [
    { name: "lint", source: "./lint" },
    { name: "far", source: { source: "git-subdir", url: farServer.url, path: "tools/far", sha } },
    { name: "local", source: { source: "url", url: far.path } },
  ];
  const market = await gitWith({
    ".claude-plugin/marketplace.json": JSON.stringify({ name: "team", plugins }),
    "lint/commands/fix.md": "Fix it.",
  });
  await market.git("tag", "--annotate", "--message", "One", "v1");
  const server = stack.adopt(await startGitHttpServer(market, { token: "a-token" }), (made) => made.close());
  const own = await gitWith({ ".claude/commands/ship.md": "Ship.", ".claude/commands/hidden.md": "CANARY" });
  const settings = { permissions: { deny: ["Read(hidden.md)"] } };
  const { id } = await api.store.repos.create({ name: "shop", url: own.path, settings });
  const source = { url: server.url, token: "a-token" };

  await expect(calls.previewPlugins(id, { url: server.url })).rejects.toMatchObject({ status: 422 });
  await expect(calls.previewPlugins(id, { ...source, ref: "v2" })).rejects.toThrow(
    'no branch, tag or commit "v2"',
  );
  const { commit } = await calls.previewPlugins(id, source);
  await market.commit({ "lint/commands/new.md": "New." });
  expect(await calls.enablePlugin(id, { ...source, ref: "v1", name: "lint" })).toMatchObject({
    commit,
    url: server.url,
  });
  expect(await calls.enablePlugin(id, { ...source, name: "far" })).toMatchObject({
    commit: sha,
    url: farServer.url,
  });
  await expect(calls.enablePlugin(id, { ...source, name: "local" })).rejects.toMatchObject({ status: 422 });
  expect(farServer.authorizations.filter(Boolean)).toEqual([]);

  const commands = async () => (await calls.getAgentConfig(id)).commands.map(({ name }) => name);
  expect(await commands()).toEqual(["ship", "far:go", "lint:fix"]);
  await calls.enablePlugin(id, { ...source, name: "lint" });
  await calls.disablePlugin(id, "far");
  expect(await commands()).toEqual(["ship", "lint:fix", "lint:new"]);
});
