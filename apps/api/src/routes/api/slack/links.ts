import { MySlack, PageQuery, pageOf, SlackLink, SlackLinkRequest, SlackUser } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { actorOf, type Caller, personInSession } from "../../../auth/caller.ts";
import { ADMIN, SELF } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

/** A link carries all of a person's rights, which no token may hand on or take away. */
function signedInId(caller: Caller): string {
  const id = personInSession(caller);
  if (id) return id;
  throw new ProblemError(403, "A token cannot link or unlink a Slack user. Sign in to do this.");
}

function spent(): never {
  throw new InvalidFieldError("token", "has expired or was used. Mention the app in Slack for a new link");
}

export function linkRoutes(app: App, { store }: Services): void {
  const { links, connection } = store.slack;

  async function unlink(personId: string, caller: Caller): Promise<void> {
    if (!(await links.remove(personId, actorOf(caller))))
      throw new ProblemError(404, "No Slack user is linked to this account.");
  }

  app.get(
    "/slack/link",
    {
      config: SELF,
      schema: {
        operationId: "getMySlack",
        summary: "Read whether Slack is set up, and which Slack user acts as the caller",
        response: { 200: MySlack },
      },
    },
    async ({ caller: { me } }) => ({
      app: await connection.describe(),
      linkedTo: me.id === null ? null : await links.ofPerson(me.id),
    }),
  );

  app.post(
    "/slack/link/offer",
    {
      config: SELF,
      schema: {
        operationId: "readSlackOffer",
        summary: "Read which Slack user a one-time link is for",
        body: SlackLinkRequest,
        response: { 200: SlackUser },
      },
    },
    async ({ body }) => (await links.offeredTo(body.token)) ?? spent(),
  );

  app.put(
    "/slack/link",
    {
      config: SELF,
      schema: {
        operationId: "linkSlack",
        summary: "Let the Slack user of a one-time link act as the caller, who must be signed in",
        body: SlackLinkRequest,
        response: { 200: SlackUser },
      },
    },
    async ({ body, caller }) =>
      (await links.accept(body.token, { id: signedInId(caller), name: caller.me.name })) ?? spent(),
  );

  app.delete(
    "/slack/link",
    {
      config: SELF,
      schema: { operationId: "unlinkSlack", summary: "Undo the caller's link", response: { 204: NoContent } },
    },
    async ({ caller }, reply) => {
      await unlink(signedInId(caller), caller);
      return reply.code(204).send();
    },
  );

  app.get(
    "/slack/links",
    {
      config: ADMIN,
      schema: {
        operationId: "listSlackLinks",
        summary: "List the people who have linked a Slack user",
        querystring: PageQuery,
        response: { 200: pageOf(SlackLink) },
      },
    },
    ({ query }) => links.list(query),
  );

  app.delete(
    "/slack/links/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "removeSlackLink",
        summary: "Undo a person's link, by the person's id",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params, caller }, reply) => {
      await unlink(params.id, caller);
      return reply.code(204).send();
    },
  );
}
