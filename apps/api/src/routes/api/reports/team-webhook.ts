import { randomUUID } from "node:crypto";
import { sendWebhook } from "@nightjar/notify";
import { SendOutcome, TeamWebhook, TeamWebhookRequest } from "@nightjar/protocol";
import { ConflictError } from "@nightjar/store";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

const TEST_WORDS = { title: "A test from Nightjar", text: "Notifications reach this webhook." };

/** For admins alone, since the URL may lead to a private address. */
export function teamWebhookRoutes(app: App, { store: { teamWebhooks } }: Services): void {
  app.get(
    "/teams/:id/webhook",
    {
      config: ADMIN,
      schema: {
        operationId: "getTeamWebhook",
        summary: "Read a team's webhook and its latest deliveries",
        params: ById,
        response: { 200: TeamWebhook },
      },
    },
    ({ params }) => teamWebhooks.get(params.id),
  );

  app.put(
    "/teams/:id/webhook",
    {
      config: ADMIN,
      schema: {
        operationId: "saveTeamWebhook",
        summary: "Set a team's webhook. A new secret is in this reply alone",
        params: ById,
        body: TeamWebhookRequest,
        response: { 200: TeamWebhook },
      },
    },
    ({ params, body }) => teamWebhooks.save(params.id, body),
  );

  app.post(
    "/teams/:id/webhook/test",
    {
      config: ADMIN,
      schema: {
        operationId: "testTeamWebhook",
        summary: "Send a signed test to a team's webhook",
        params: ById,
        response: { 200: SendOutcome },
      },
    },
    async ({ params: { id: teamId } }) => {
      await teamWebhooks.requireTeam(teamId);
      const webhook = await teamWebhooks.open(teamId);
      if (!webhook) throw new ConflictError("The team has no webhook. Save one first.");
      return sendWebhook(webhook, {
        id: randomUUID(),
        type: "test",
        at: new Date(),
        data: { teamId, ...TEST_WORDS },
      });
    },
  );

  app.delete(
    "/teams/:id/webhook",
    {
      config: ADMIN,
      schema: {
        operationId: "removeTeamWebhook",
        summary: "Remove a team's webhook, with its deliveries",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await teamWebhooks.remove(params.id);
      return reply.code(204).send();
    },
  );
}
