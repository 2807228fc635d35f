import { CreateTokenRequest, NewToken, PageQuery, pageOf, Token } from "@nightjar/protocol";
import { InvalidFieldError, NotFoundError } from "@nightjar/store";
import { actorOf, type Caller, isAdmin, personInSession, sees } from "../../../auth/caller.ts";
import { requireNoToken } from "../../../auth/token-caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN, SELF } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";
import { shownOnce } from "./shown-once.ts";

const LISTING = { querystring: PageQuery, response: { 200: pageOf(Token) } };
const MAKING = { headers: IdempotencyHeaders, body: CreateTokenRequest, response: { 201: NewToken } };
const REVOKING = { params: ById, response: { 204: NoContent } };

/** Rights are judged at each use anyway. This spares its maker a token that could never work. */
function requireWithinRights(caller: Caller, { scopes, teamIds }: CreateTokenRequest): void {
  if (teamIds?.some((id) => !sees(caller, id))) throw new InvalidFieldError("teamIds", "names no team");
  if (isAdmin(caller)) return;
  if (scopes.includes("admin")) throw new InvalidFieldError("scopes", "can include admin only for an admin");
  const canWrite = caller.me.teams.some(
    ({ id, role }) => role === "member" && (teamIds?.includes(id) ?? true),
  );
  if (!canWrite && scopes.some((scope) => scope !== "read"))
    throw new InvalidFieldError("scopes", "can only be read, since you are a viewer");
}

function personalTokenRoutes(app: App, { store }: Services): void {
  const secret = shownOnce(store, "secret");

  app.get(
    "/tokens",
    {
      config: SELF,
      schema: {
        operationId: "listTokens",
        summary: "List a session's own personal tokens, newest first",
        ...LISTING,
      },
    },
    async ({ caller, query }) => {
      const userId = personInSession(caller);
      return userId ? store.tokens.list(userId, query) : { items: [], next: null };
    },
  );

  app.post(
    "/tokens",
    {
      config: SELF,
      preSerialization: secret.open,
      schema: { operationId: "createToken", summary: "Make a personal token. Needs a session", ...MAKING },
    },
    ({ caller, body }, reply) => {
      const userId = personInSession(caller);
      if (!userId) throw new ProblemError(403, "A token cannot make a personal token. Sign in to do this.");
      requireWithinRights(caller, body);
      return createOnce(store, reply, {
        status: 201,
        make: ({ tokens }) => tokens.create(userId, body, actorOf(caller)).then(secret.seal),
      });
    },
  );

  app.delete(
    "/tokens/:id",
    {
      config: SELF,
      schema: {
        operationId: "revokeToken",
        summary: "Revoke one of the caller's personal tokens. A token can revoke only itself",
        ...REVOKING,
      },
    },
    async ({ caller, params: { id } }, reply) => {
      const userId = caller.tokenId === id ? caller.me.id : personInSession(caller);
      if (!userId) throw new NotFoundError("token", id);
      await store.tokens.revoke(userId, id);
      return reply.code(204).send();
    },
  );
}

function serviceTokenRoutes(app: App, { store }: Services): void {
  const secret = shownOnce(store, "secret");

  app.get(
    "/service-tokens",
    {
      config: ADMIN,
      schema: { operationId: "listServiceTokens", summary: "List service tokens, newest first", ...LISTING },
    },
    ({ query }) => store.tokens.list(null, query),
  );

  app.post(
    "/service-tokens",
    {
      config: ADMIN,
      preSerialization: secret.open,
      schema: {
        operationId: "createServiceToken",
        summary: "Make a token that belongs to no person",
        ...MAKING,
      },
    },
    ({ caller, body }, reply) => {
      requireNoToken(caller, "make another token");
      return createOnce(store, reply, {
        status: 201,
        make: ({ tokens }) => tokens.create(null, body, actorOf(caller)).then(secret.seal),
      });
    },
  );

  app.delete(
    "/service-tokens/:id",
    {
      config: ADMIN,
      schema: { operationId: "revokeServiceToken", summary: "Revoke a service token", ...REVOKING },
    },
    async ({ params }, reply) => {
      await store.tokens.revoke(null, params.id);
      return reply.code(204).send();
    },
  );
}

export function tokenRoutes(app: App, services: Services): void {
  personalTokenRoutes(app, services);
  serviceTokenRoutes(app, services);
}
