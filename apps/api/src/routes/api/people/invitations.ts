import { Invitation, InviteRequest, NewInvitation, PageQuery, pageOf } from "@nightjar/protocol";
import { actorOf } from "../../../auth/caller.ts";
import { requireNoToken } from "../../../auth/token-caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN } from "../../../plugins/app/guard.ts";
import { publicOrigin } from "../../../public-origin.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";
import { shownOnce } from "./shown-once.ts";

export function invitationRoutes(app: App, { store, settings }: Services): void {
  const link = shownOnce(store, "link");

  app.get(
    "/invitations",
    {
      config: ADMIN,
      schema: {
        operationId: "listInvitations",
        summary: "List invitations that nobody has used, newest first",
        querystring: PageQuery,
        response: { 200: pageOf(Invitation) },
      },
    },
    ({ query }) => store.invitations.list(query),
  );

  app.post(
    "/invitations",
    {
      config: ADMIN,
      preSerialization: link.open,
      schema: {
        operationId: "invite",
        summary: "Invite a person, in place of any earlier invitation to their email",
        headers: IdempotencyHeaders,
        body: InviteRequest,
        response: { 201: NewInvitation },
      },
    },
    ({ body, caller }, reply) => {
      // Whoever holds the link can join, and then has a session and tokens of their own.
      requireNoToken(caller, "invite people");
      return createOnce(store, reply, {
        status: 201,
        make: ({ invitations }) =>
          invitations.create(body, actorOf(caller), publicOrigin(app, settings)).then(link.seal),
      });
    },
  );

  app.delete(
    "/invitations/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "revokeInvitation",
        summary: "Revoke an invitation",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.invitations.revoke(params.id);
      return reply.code(204).send();
    },
  );
}
