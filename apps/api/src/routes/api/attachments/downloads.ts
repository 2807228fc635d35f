import { Id } from "@nightjar/protocol";
import { create as contentDisposition } from "content-disposition";
import type { App, Services } from "../../../services.ts";
import { ById, bytesOf } from "../schemas.ts";

const BYTES = "application/octet-stream";

export function downloadRoutes(app: App, { store }: Services): void {
  app.get(
    "/tasks/:id/attachments/:attachmentId",
    {
      schema: {
        operationId: "getAttachment",
        summary: "Read a file that came with one of a task's messages",
        params: ById.extend({ attachmentId: Id }),
        response: { 200: bytesOf("The file.", "image/png", "image/jpeg", "image/gif", "image/webp", BYTES) },
      },
    },
    async ({ params }, reply) => {
      const { repoId } = await store.tasks.get(params.id);
      const { name, imageType, bytes } = await store.attachments.read(params.id, params.attachmentId);
      // Only pixels are shown in place. HTML and SVG would run with this origin's cookies.
      const type = imageType ? "inline" : "attachment";
      reply.type(imageType ?? BYTES).header("content-disposition", contentDisposition(name, { type }));
      return reply.send(imageType ? bytes : (await store.repoSecrets.masker(repoId)).maskBytes(bytes));
    },
  );
}
