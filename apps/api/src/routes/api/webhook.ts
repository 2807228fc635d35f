import { ForgeError, verifyWebhook } from "@nightjar/forges";
import { INPUT_LIMITS } from "@nightjar/protocol";
import { z } from "zod";
import { PUBLIC } from "../../plugins/app/guard.ts";
import { leaveBodiesUnparsed } from "../../plugins/app/input.ts";
import { ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";
import { ById } from "./schemas.ts";

/** A plugin of its own, since the signature is of the bytes and no other route wants them unparsed. */
export async function webhookRoutes(
  app: App,
  { services: { store } }: { services: Services },
): Promise<void> {
  leaveBodiesUnparsed(app);

  app.post(
    "/repos/:id/webhook",
    {
      config: PUBLIC,
      bodyLimit: INPUT_LIMITS.webhookBytes,
      schema: {
        operationId: "receiveWebhook",
        summary: "Take a delivery from the repo's forge, which proves the webhook's secret",
        params: ById,
        response: { 202: z.object({ duplicate: z.boolean() }) },
      },
    },
    async ({ params: { id }, headers, body }, reply) => {
      const webhook = await store.forges.webhook(id);
      if (!webhook) throw new ProblemError(404, "No repo takes webhooks here. Switch them on, on its page.");
      const rawBody = body instanceof Uint8Array ? body : new Uint8Array();
      try {
        const delivery = verifyWebhook(webhook.type, webhook.secret, { headers, rawBody });
        await store.forges.noteHeard(id);
        const added = await store.forgeJobs.add(webhook, {
          key: delivery.id,
          work: { kind: "delivery", delivery },
        });
        return reply.code(202).send({ duplicate: added === 0 });
      } catch (error) {
        if (!(error instanceof ForgeError)) throw error;
        await store.forges.noteTrouble(id, `A delivery was refused. ${error.message}`);
        throw new ProblemError(error.kind === "auth" ? 401 : 400, error.message);
      }
    },
  );
}
