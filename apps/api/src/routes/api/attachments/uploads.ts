import { inspectFile } from "@nightjar/models";
import { ATTACHMENT_LIMITS, Upload, UploadQuery } from "@nightjar/protocol";
import { z } from "zod";
import type { Caller } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { SELF } from "../../../plugins/app/guard.ts";
import { leaveBodiesUnparsed } from "../../../plugins/app/input.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

export function uploaderOf({ me, tokenId }: Caller): string {
  return me.id ?? tokenId ?? "admin token";
}

/** A plugin of its own, since a body is the file whatever type its sender gives it. */
export async function uploadRoutes(app: App, { services: { store } }: { services: Services }): Promise<void> {
  leaveBodiesUnparsed(app);

  app.post(
    "/uploads",
    {
      // The guard would look for ids in each of the body's bytes.
      config: { checksEachItself: true },
      bodyLimit: ATTACHMENT_LIMITS.uploadBytes,
      schema: {
        operationId: "createUpload",
        summary: "Upload a file to attach to a prompt or a message, or a patch to start a task from",
        headers: IdempotencyHeaders,
        querystring: UploadQuery,
        consumes: ["application/octet-stream"],
        body: z.unknown().describe("The file's bytes."),
        response: { 201: Upload },
      },
    },
    ({ query: { name }, body, caller }, reply) => {
      const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0);
      return createOnce(store, reply, {
        status: 201,
        check: () => inspectFile(bytes),
        make: ({ uploads }, { kind, mediaType }) =>
          uploads.create(uploaderOf(caller), { name, bytes, imageType: kind === "image" ? mediaType : null }),
      });
    },
  );

  app.delete(
    "/uploads/:id",
    {
      config: SELF,
      schema: {
        operationId: "deleteUpload",
        summary: "Delete an upload of yours that has not been used",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params, caller }, reply) => {
      await store.uploads.remove(uploaderOf(caller), params.id);
      return reply.code(204).send();
    },
  );
}
