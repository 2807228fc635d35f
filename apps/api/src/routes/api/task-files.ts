import { isUtf8 } from "node:buffer";
import { Readable } from "node:stream";
import { BlobId, DiffQuery, type Task } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { fileTypeFromBuffer } from "file-type";
import { ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";
import { reviewRoutes } from "./reviews.ts";
import { ById, bytesOf } from "./schemas.ts";

const EXPORT_BATCH_EVENTS = 100;
/** No SVG, which can hold scripts. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const PACK_SIGNATURE = "PACK";
const DIFF = "text/x-diff";
const JSONL = "application/jsonl";
const BYTES = "application/octet-stream";

/** The bytes come from a sandbox, so the type that an event claims for them is not believed. */
async function harmlessType(bytes: Buffer): Promise<string> {
  const mime = (await fileTypeFromBuffer(bytes.subarray(0, 65_536)).catch(() => undefined))?.mime;
  if (mime && IMAGE_TYPES.includes(mime)) return mime;
  return isUtf8(bytes) && !bytes.includes(0) ? "text/plain; charset=utf-8" : BYTES;
}

/** Ends at the task's `lastSeq`, so that the first line describes exactly the events below it. */
async function* exportLines(store: Store, task: Task): AsyncGenerator<string> {
  yield `${JSON.stringify(task)}\n`;
  for (let after = 0; after < task.lastSeq; after += EXPORT_BATCH_EVENTS) {
    const limit = Math.min(EXPORT_BATCH_EVENTS, task.lastSeq - after);
    const { items } = await store.tasks.events(task.id, { after, limit });
    if (items.length < limit) throw new Error("The task was deleted during its export.");
    yield items.map((event) => `${JSON.stringify(event)}\n`).join("");
  }
}

async function masked(store: Store, taskId: string, diff: Buffer): Promise<Buffer> {
  const { repoId } = await store.tasks.get(taskId);
  return (await store.repoSecrets.masker(repoId)).maskBytes(diff);
}

export function taskFileRoutes(app: App, services: Services): void {
  const { store } = services;
  reviewRoutes(app, services);

  app.get(
    "/tasks/:id/diff",
    {
      schema: {
        operationId: "getDiff",
        summary: "Read a task's changes against its base, or since the turn before",
        params: ById,
        querystring: DiffQuery,
        response: { 200: bytesOf("For git apply.", DIFF) },
      },
    },
    async ({ params, query }, reply) => {
      const diff = await masked(store, params.id, await store.tasks.diff(params.id, query));
      return reply.type(isUtf8(diff) ? `${DIFF}; charset=utf-8` : DIFF).send(diff);
    },
  );

  app.get(
    "/tasks/:id/blobs/:blobId",
    {
      schema: {
        operationId: "getBlob",
        summary: "Read a patch or an image that an event names",
        params: ById.extend({ blobId: BlobId }),
        response: { 200: bytesOf("Bytes that an event names.", ...IMAGE_TYPES, "text/plain", BYTES) },
      },
    },
    async ({ params }, reply) => {
      if (await store.attachments.isOnlyStartingPatch(params.id, params.blobId))
        throw new ProblemError(403, "An uploaded patch is not served, since it can hold hidden files.");
      const bytes = await store.tasks.blob(params.id, params.blobId);
      if (bytes.toString("latin1", 0, PACK_SIGNATURE.length) === PACK_SIGNATURE) {
        throw new ProblemError(
          403,
          "A checkpoint's pack is not served, since secrets in it cannot be masked.",
        );
      }
      const type = await harmlessType(bytes);
      return reply
        .type(type)
        .send(IMAGE_TYPES.includes(type) ? bytes : await masked(store, params.id, bytes));
    },
  );

  app.get(
    "/tasks/:id/export",
    {
      schema: {
        operationId: "exportTask",
        summary: "Export a task as JSONL",
        params: ById,
        response: { 200: bytesOf("The task, then each event, one a line.", JSONL) },
      },
    },
    async ({ params }, reply) => {
      const task = await store.tasks.get(params.id);
      reply.type(JSONL).header("content-disposition", `attachment; filename="nightjar-${task.id}.jsonl"`);
      return reply.send(Readable.from(exportLines(store, task), { objectMode: false }));
    },
  );
}
