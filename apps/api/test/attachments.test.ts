import { hash } from "node:crypto";
import { posix } from "node:path";
import { ATTACHMENT_LIMITS, ATTACHMENTS_DIR, type Attachment } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { parse } from "content-disposition";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { pathFor } from "../../../packages/store/src/attachments/names.ts";
import { PNG } from "../../worker/test/harness.ts";
import { addRepo, BEARER, createInstallation, refusal, signInAs, storedRows, TOKEN } from "./harness.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();
const { db } = api.store;
const client = new NightjarClient({ baseUrl: api.url, token: TOKEN });
const request = { repoId: (await addRepo(api)).id, prompt: "Fix it" };

async function upload(name = "a.txt", content: string | Uint8Array = name): Promise<string> {
  return (await client.attachments.createUpload(name, content)).id;
}

async function attachedTo(taskId: string): Promise<Attachment[]> {
  const { items } = await client.listEvents(taskId);
  return items.flatMap(({ type, data }) => (type === "message.sent" && data.attachments) || []);
}

test("only a whole image, by its content, is shown in place, and every name comes back as text", async () => {
  const files: [name: string, content: string | Buffer, type: string, disposition: string][] = [
    ["shot.txt", PNG, "image/png", "inline"],
    ["cut.png", PNG.subarray(0, 40), "application/octet-stream", "attachment"],
    [
      "logo.svg",
      '<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>',
      "application/octet-stream",
      "attachment",
    ],
    ['../"報告"; 100%.html', "<script></script>", "application/octet-stream", "attachment"],
    ["empty", "", "application/octet-stream", "attachment"],
  ];
  const attachments = await Promise.all(files.map(([name, content]) => upload(name, content)));
  const { id } = await client.createTask({ ...request, attachments });
  for (const [index, [name, content, type, disposition]] of files.entries()) {
    const { bytes, headers } = await api.call(`GET tasks/${id}/attachments/${attachments[index]}`);
    expect([bytes, headers["content-type"], headers["x-content-type-options"]]).toEqual([
      Buffer.from(content),
      type,
      "nosniff",
    ]);
    expect(parse(headers["content-disposition"] ?? "")).toMatchObject({
      type: disposition,
      parameters: { filename: name },
    });
  }
  expect((await client.attachments.createUpload("a\r\nb\u202egnp.exe", "")).name).toBe("a__b_gnp.exe");
});

test("any name gives a path in a folder of its own that needs no quotes", () => {
  const unit = fc.oneof(
    fc.constantFrom(".", "/", "-", "𠮷", ".png"),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  const property = fc.property(fc.string({ unit, maxLength: 200, size: "large" }), (name) => {
    const path = pathFor(7, name);
    expect(posix.dirname(posix.resolve(path))).toBe(`${ATTACHMENTS_DIR}/7`);
    expect(posix.basename(path)).toMatch(/^(?!-)[\p{L}\p{M}\p{N}._+-]+$/u);
    expect(Buffer.byteLength(posix.basename(path))).toBeLessThanOrEqual(255);
  });
  fc.assert(property, { seed: 1, examples: [[""], [".."], ["𠮷".repeat(120)]] });
  expect(pathFor(1, `${"long name ".repeat(20)}.tar.gz`)).toMatch(/\/long_name_.*\.tar\.gz$/);
});

test("attempts and forks have copies of their own, and files of one name stay apart", async () => {
  const patch = { uploadId: await upload("changes.patch"), commit: "a".repeat(40) };
  const { attempts } = await client.createBestOf({
    ...request,
    attempts: 2,
    patch,
    attachments: [await upload("log", "1")],
  });
  const [first = "", second = ""] = attempts.map(({ task }) => task.id);
  const { lastSeq } = await client.sendMessage(first, {
    text: "Again",
    attachments: [await upload("log", "2")],
  });
  const fork = await client.forkTask(first, { seq: lastSeq });
  await client.cancelTask(first);
  await client.deleteTask(first);

  const held = async (taskId: string) =>
    Promise.all(
      (await attachedTo(taskId)).map(async ({ id, path }) => [
        path,
        await (await client.attachments.getAttachment(taskId, id)).text(),
      ]),
    );
  const one = [`${ATTACHMENTS_DIR}/1/log`, "1"];
  expect([await held(second), await held(fork.id)]).toEqual([
    [one],
    [one, [`${ATTACHMENTS_DIR}/2/log`, "2"]],
  ]);
  for (const taskId of [second, fork.id]) {
    const [created] = (await client.listEvents(taskId)).items;
    const blobId = (created?.type === "task.created" && created.data.patch?.blobId) || "";
    expect(String(await api.store.tasks.blob(taskId, blobId))).toBe("changes.patch");
  }
});

test("a starting patch is not served, unless a checkpoint's own patch is the same", async () => {
  const patch = { uploadId: await upload("changes.patch", "+KEY=hidden"), commit: "a".repeat(40) };
  const { id } = await client.createTask({ ...request, patch });
  const patchBlobId = hash("sha256", "+KEY=hidden");
  const status = async () => (await api.call(`GET tasks/${id}/blobs/${patchBlobId}`)).status;
  expect(await status()).toBe(403);

  const checkpoint = { tree: "b".repeat(40), head: null, headBranch: null, leftOut: [], files: [] };
  const data = { ...checkpoint, cause: "merge" as const, isPatch: true, packBlobId: null, patchBlobId };
  const lease = await api.store.acquireLease(id, 600_000);
  await lease?.append([{ type: "checkpoint.saved", data }]);
  expect(await status()).toBe(200);
});

test("an upload is its uploader's, is used once, outlasts a refusal and expires", async () => {
  const [id, stale, empty] = [await upload(), await upload(), await upload("empty.patch", "")];
  const member = await signInAs(api, "member");
  await db.upload.update({ where: { id: stale }, data: { expiresAt: new Date(0) } });
  const create = (fields: object, headers = BEARER as Record<string, string>) =>
    api.call("POST tasks", { ...request, ...fields }, headers);

  const before = await storedRows(api);
  expect(refusal(await create({ attachments: [id] }, member))).toEqual([422, "attachments.0"]);
  expect(refusal(await api.call(`DELETE uploads/${id}`, undefined, member))).toEqual([404]);
  expect(refusal(await create({ attachments: [id, stale] }))).toEqual([422, "attachments.1"]);
  expect(refusal(await create({ attachments: [id, id] }))).toEqual([400, "attachments"]);
  expect(refusal(await create({ patch: { uploadId: empty, commit: "a".repeat(40) } }))).toEqual([
    422,
    "patch.uploadId",
  ]);
  expect(await storedRows(api)).toBe(before);

  await api.store.uploads.deleteExpired();
  expect(await db.upload.count({ where: { id: stale } })).toBe(0);
  const both = await Promise.all([create({ attachments: [id] }), create({ attachments: [id] })]);
  expect(both.map(({ status }) => status).sort()).toEqual([201, 422]);
});

test("each limit is named when it is hit", async () => {
  const { uploadBytes, filesPerMessage, bytesPerTask, unusedBytes } = ATTACHMENT_LIMITS;
  await expect(upload("big", Buffer.alloc(uploadBytes + 1))).rejects.toThrow(`limit of ${uploadBytes} bytes`);
  const attachments = Array.from({ length: filesPerMessage + 1 }, (_, index) => `id-${index}`);
  await expect(client.createTask({ ...request, attachments })).rejects.toThrow("at most 10 files");

  const [large, small] = [await upload(), await upload()];
  const weigh = (id: string, sizeBytes: number) => db.upload.update({ where: { id }, data: { sizeBytes } });
  await weigh(large, unusedBytes);
  await expect(upload()).rejects.toThrow("200 MiB in all");
  await weigh(large, bytesPerTask);
  const task = await client.createTask({ ...request, attachments: [large] });
  await expect(client.sendMessage(task.id, { text: "More", attachments: [small] })).rejects.toThrow(
    "100 MiB",
  );
});

test("a repeat with its key gives the same upload, and other bytes under that key are refused", async () => {
  const send = (content: string) =>
    client.attachments.createUpload("a.txt", content, { idempotencyKey: "once" });
  expect(await send("same")).toEqual(await send("same"));
  await expect(send("other")).rejects.toMatchObject({ status: 422 });
});
