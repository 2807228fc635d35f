import { OneTimeLink, PageQuery, Person, pageOf, UpdatePersonRequest } from "@nightjar/protocol";
import { actorOf } from "../../../auth/caller.ts";
import { requireNoToken } from "../../../auth/token-caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN } from "../../../plugins/app/guard.ts";
import { publicOrigin } from "../../../public-origin.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";
import { shownOnce } from "./shown-once.ts";

export function personRoutes(app: App, { store, settings }: Services): void {
  const link = shownOnce(store, "link");

  app.get(
    "/people",
    {
      config: ADMIN,
      schema: {
        operationId: "listPeople",
        summary: "List people with their teams, newest first",
        querystring: PageQuery,
        response: { 200: pageOf(Person) },
      },
    },
    ({ query }) => store.people.list(query),
  );

  app.patch(
    "/people/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "updatePerson",
        summary: "Change a person's name, teams and roles. The last admin stays one",
        params: ById,
        body: UpdatePersonRequest,
        response: { 200: Person },
      },
    },
    ({ params, body, caller }) => {
      if (body.isAdmin) requireNoToken(caller, "make someone an admin");
      return store.people.update(params.id, body);
    },
  );

  app.delete(
    "/people/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "removePerson",
        summary: "Remove a person, and end their sessions, sockets and personal tokens",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.people.remove(params.id);
      return reply.code(204).send();
    },
  );

  app.post(
    "/people/:id/reset-link",
    {
      config: ADMIN,
      preSerialization: link.open,
      schema: {
        operationId: "createResetLink",
        summary: "Make a one-time link with which a person chooses a new password",
        params: ById,
        headers: IdempotencyHeaders,
        response: { 201: OneTimeLink },
      },
    },
    ({ params, caller }, reply) => {
      requireNoToken(caller, "make a reset link");
      return createOnce(store, reply, {
        status: 201,
        make: ({ passwordResets }) =>
          passwordResets.create(params.id, actorOf(caller), publicOrigin(app, settings)).then(link.seal),
      });
    },
  );
}
