import type { AdminHook, McpCredential } from "@nightjar/protocol";
import { afterAll, expect, test } from "vitest";
import { addRepo, createInstallation, refusal, storedRows } from "./harness.ts";

const VALUE = "tok_4f9a1c77e02b5d3860aa17c9be";
const HOOK = { name: "Gate", event: "PreToolUse", kind: "http", target: "https://gate.example.test/check" };
const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();

test("a hook's headers are sealed, never sent back, and do not follow it to another host", async () => {
  const [repo, other] = [await addRepo(api), await addRepo(api)];
  const headers = { Authorization: `Bearer ${VALUE}` };
  const made = await api.call<AdminHook>("POST hooks", { ...HOOK, headers, repoId: repo.id });
  const change = (fields: object) => api.call<AdminHook>(`PATCH hooks/${made.body.id}`, fields);
  expect(made.body).toMatchObject({ headerNames: ["Authorization"], enabled: true, failureBlocks: false });
  const listed = await api.call("GET hooks");
  expect([made.text, listed.text, await storedRows(api), ...api.logLines].join()).not.toContain(VALUE);

  expect(refusal(await change({ target: "https://other.example.test/" }))).toEqual([422, "headers"]);
  await change({ target: "https://gate.example.test/v2" });
  expect(await api.store.hooks.openFor(repo.id)).toMatchObject([{ headers }]);
  expect(await api.store.hooks.openFor(other.id)).toEqual([]);
  expect(refusal(await api.call("POST hooks", HOOK))).toEqual([422, "name"]);
  expect((await change({ kind: "command", headers: {}, enabled: false })).body.headerNames).toEqual([]);
  expect(await api.store.hooks.openFor(repo.id)).toEqual([]);
});

test.each<[object, number, string]>([
  [{ matcher: "(" }, 400, "matcher"],
  [{ matcher: "Bash(git push *)" }, 400, "matcher"],
  [{ matcher: "Edit|Bash(git:*)" }, 400, "matcher"],
  [{ event: "Notification" }, 400, "event"],
  [{ headers: { "X-Key": "two\nlines" } }, 400, "headers.X-Key"],
  [{ headers: { Host: "other" } }, 400, "headers.Host"],
  [{ target: "gate.example.test" }, 422, "target"],
  [{ target: "https://name:word@gate.example.test" }, 422, "target"],
  [{ event: "SessionEnd", failureBlocks: true }, 422, "failureBlocks"],
  [{ repoId: "made-up" }, 422, "repoId"],
])("a hook with %j is refused", async (fields, status, field) => {
  expect(refusal(await api.call("POST hooks", { ...HOOK, name: "Other", ...fields }))).toEqual([
    status,
    field,
  ]);
});

test("an MCP credential is sealed for one origin, and goes with its repo", async () => {
  const { id } = await addRepo(api);
  const save = (url: string, value: string) =>
    api.call<McpCredential>(`POST repos/${id}/mcp-credentials`, { url, value });
  await save("https://mcp.example.test/other", "an-older-value");
  const saved = await save(" HTTPS://MCP.example.test:443/mcp?a=1", ` bearer ${VALUE}\r\n`);
  expect(await api.store.mcpCredentials.open(id)).toMatchObject([
    { origin: "https://mcp.example.test", header: "authorization", scheme: "Bearer", value: VALUE },
  ]);
  const listed = await api.call(`GET repos/${id}/mcp-credentials`);
  expect([saved.text, listed.text, await storedRows(api), ...api.logLines].join()).not.toContain(VALUE);
  expect(refusal(await save("mcp.example.test", VALUE))).toEqual([400, "url"]);

  const other = await addRepo(api);
  expect(refusal(await api.call(`DELETE repos/${other.id}/mcp-credentials/${saved.body.id}`))).toEqual([404]);
  await api.store.db.mcpCredential.updateMany({ data: { origin: "https://other.example.test" } });
  await expect(api.store.mcpCredentials.open(id)).rejects.toThrow();
  await api.call(`DELETE repos/${id}`);
  expect(await api.store.db.mcpCredential.count()).toBe(0);
});
