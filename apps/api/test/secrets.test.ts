import { hash } from "node:crypto";
import { INPUT_LIMITS, type Page, type Secret, type Task } from "@nightjar/protocol";
import { afterAll, expect, test } from "vitest";
import { addRepo, createInstallation, refusal, runTask, signInAs, storedRows } from "./harness.ts";

const VALUE = "tok_4f9a1c77e02b5d3860aa17c9be";
const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();

const save = (repoId: string, fields: object = {}) =>
  api.call<Secret>(`POST repos/${repoId}/secrets`, { name: "TOKEN", value: VALUE, ...fields });

test("a secret is for setup unless it says otherwise, is sealed, and is never sent back", async () => {
  const { id } = await addRepo(api);
  const saved = await save(id, { value: ` ${VALUE}\r\n` });
  const listed = await api.call<Page<Secret>>(`GET repos/${id}/secrets`);
  expect(listed.body.items).toEqual([
    { name: "TOKEN", kind: "setup", attachment: null, updatedAt: saved.body.updatedAt },
  ]);
  expect([saved.text, listed.text, await storedRows(api), ...api.logLines].join()).not.toContain(VALUE);
  expect(await api.store.repoSecrets.open(id)).toMatchObject([{ value: VALUE }]);

  await save(id, { kind: "agent", value: "line one\r\nline two\r\n" });
  expect(await api.store.repoSecrets.open(id)).toMatchObject([
    { kind: "agent", value: "line one\nline two\n" },
  ]);
  expect((await api.call(`DELETE repos/${id}/secrets/TOKEN`)).status).toBe(204);
  expect(refusal(await api.call(`DELETE repos/${id}/secrets/TOKEN`))).toEqual([404]);
});

test("an attached secret names one host, and one header of it", async () => {
  const { id } = await addRepo(api);
  const attach = (fields: object) => save(id, { kind: "proxy", host: "API.Example.test.", ...fields });
  const host = "api.example.test";
  expect((await attach({})).body.attachment).toEqual({
    host,
    port: 443,
    header: "Authorization",
    scheme: "Bearer",
  });
  expect((await attach({ name: "KEY", host: `${host}:8443`, header: "X-Key" })).body.attachment).toEqual({
    ...{ host, port: 8443, header: "X-Key", scheme: "" },
  });
  expect(refusal(await attach({ name: "OTHER", header: "authorization" }))).toEqual([409]);
});

test("secrets share a header of a host when their paths differ", async () => {
  const { id } = await addRepo(api);
  const attach = (fields: object) => save(id, { kind: "proxy", host: "git.test", ...fields });
  const place = { host: "git.test", port: 443, header: "Authorization" };
  expect((await attach({ path: "/" })).body.attachment).toEqual({ ...place, scheme: "Bearer" });
  const lib = await attach({ name: "LIB", path: "team/lib/", username: " bot ", readOnly: true });
  expect(lib.body.attachment).toEqual({
    ...place,
    scheme: "Basic",
    path: "/team/lib",
    username: "bot",
    readOnly: true,
  });
  expect(refusal(await attach({ name: "SAME", path: "/team/%6Cib.git" }))).toEqual([409]);
  const masker = await api.store.repoSecrets.masker(id);
  expect(masker.mask(`Basic ${btoa(`bot:${VALUE}`)}.`)).toBe("Basic [secret LIB].");
});

test.each([
  [{ readOnly: true }, 422, "readOnly"],
  [{ kind: "proxy", host: "a.test", path: "/a/%2e./b" }, 422, "path"],
  [{ kind: "proxy", host: "a.test", path: "/team/*" }, 422, "path"],
  [{ kind: "proxy", host: "a.test", path: "https://a.test/team" }, 422, "path"],
  [{ kind: "proxy", host: "a.test", username: "a:b" }, 400, "username"],
  [{ kind: "proxy", host: "a.test", username: "bot", scheme: "Bearer" }, 422, "scheme"],
  [{ name: "NPM TOKEN" }, 400, "name"],
  [{ name: "https_proxy" }, 400, "name"],
  [{ name: "LD_PRELOAD" }, 400, "name"],
  [{ value: " short  \n" }, 400, "value"],
  [{ value: "x".repeat(INPUT_LIMITS.secretChars + 1) }, 400, "value"],
  [{ host: "a.test" }, 422, "host"],
  [{ kind: "proxy" }, 422, "host"],
  [{ kind: "proxy", host: "*.a.test" }, 422, "host"],
  [{ kind: "proxy", host: "https://a.test/v1" }, 422, "host"],
  [{ kind: "proxy", host: "a.test", header: "Host" }, 400, "header"],
  [{ kind: "proxy", host: "a.test", value: "one\r\nX-Two: 2" }, 422, "value"],
])("bad secret %# is refused by its field, and nothing is stored", async (fields, status, field) => {
  const { id } = await addRepo(api);
  expect(refusal(await save(id, fields))).toEqual([status, field]);
  expect(await api.store.repoSecrets.list(id)).toEqual([]);
});

test("only an admin saves or deletes one, and only in a repo that exists", async () => {
  const { id } = await addRepo(api);
  const member = await signInAs(api, "member");
  expect(refusal(await api.call(`POST repos/${id}/secrets`, { name: "A", value: VALUE }, member))).toEqual([
    403,
  ]);
  expect(refusal(await api.call(`DELETE repos/${id}/secrets/A`, undefined, member))).toEqual([403]);
  expect(refusal(await save("nothing"))).toEqual([404]);
});

test("a value that a person pastes is masked before it is logged, or names a branch", async () => {
  const { id: repoId } = await addRepo(api);
  await save(repoId);
  const { body: task } = await api.call<Task>("POST tasks", { repoId, prompt: `Use ${VALUE}` });
  await api.call(`POST tasks/${task.id}/messages`, { text: `Again ${VALUE}` });
  await api.call(`POST tasks/${task.id}/fork`, { seq: 3, text: `And ${VALUE}` });
  expect(task.title).toBe("Use [secret TOKEN]");
  const rows = await storedRows(api);
  expect(rows).toContain("And [secret TOKEN]");
  expect(rows).not.toContain(VALUE.slice(4));
});

test("diffs are masked as they are served, by secrets saved later too, and packs are not served", async () => {
  const { task, lease } = await runTask(api);
  const [patch, pack] = [`+${VALUE}\n`, `PACK\0${VALUE}`].map((text) => ({
    id: hash("sha256", text),
    bytes: Buffer.from(text),
  }));
  await lease.append([], [patch, pack]);
  await lease.saveDiff(patch.bytes);
  const served = async () => [
    (await api.call(`GET tasks/${task.id}/diff`)).text,
    (await api.call(`GET tasks/${task.id}/blobs/${patch.id}`)).text,
  ];
  expect(await served()).toEqual([`+${VALUE}\n`, `+${VALUE}\n`]);
  await save(task.repoId);
  expect(await served()).toEqual(["+[secret TOKEN]\n", "+[secret TOKEN]\n"]);
  expect(refusal(await api.call(`GET tasks/${task.id}/blobs/${pack.id}`))).toEqual([403]);
});
