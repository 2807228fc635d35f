import { PageQuery, pageOf, Team, TeamRequest } from "@nightjar/protocol";
import { teamsOf } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

export function teamRoutes(app: App, { store }: Services): void {
  app.get(
    "/teams",
    {
      schema: {
        operationId: "listTeams",
        summary: "List the caller's teams, newest first",
        querystring: PageQuery,
        response: { 200: pageOf(Team) },
      },
    },
    ({ query, caller }) => store.teams.list(query, teamsOf(caller)),
  );

  app.post(
    "/teams",
    {
      config: ADMIN,
      schema: {
        operationId: "createTeam",
        summary: "Make a team",
        headers: IdempotencyHeaders,
        body: TeamRequest,
        response: { 201: Team },
      },
    },
    ({ body }, reply) =>
      createOnce(store, reply, { status: 201, make: ({ teams }) => teams.create(body.name) }),
  );

  app.patch(
    "/teams/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "renameTeam",
        summary: "Rename a team",
        params: ById,
        body: TeamRequest,
        response: { 200: Team },
      },
    },
    ({ params, body }) => store.teams.rename(params.id, body.name),
  );

  app.delete(
    "/teams/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteTeam",
        summary: "Delete a team that has no repos and no people",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.teams.remove(params.id);
      return reply.code(204).send();
    },
  );
}
