import { ChangePasswordRequest, FirstAdminRequest, Me, SignInRequest, SignInState } from "@nightjar/protocol";
import type { FastifyReply } from "fastify";
import { recordEntry, recordFailedEntry } from "../../auth/audit-entry.ts";
import { actorOf } from "../../auth/caller.ts";
import { hashPassword } from "../../auth/passwords.ts";
import { firstAdminToken, isSameSecret } from "../../auth/tokens.ts";
import { PUBLIC, SELF } from "../../plugins/app/guard.ts";
import { invalidFields, ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";
import { NoContent } from "./schemas.ts";

const WRONG_LINK = "This link is not valid. Open the one that Nightjar printed when it started.";

export function authRoutes(app: App, { store, settings, authenticator, limiter }: Services): void {
  async function signIn(
    { email, password }: SignInRequest,
    reply: FastifyReply,
    action: "signIn" | "createFirstAdmin",
  ): Promise<Me> {
    const { me, cookies } = await authenticator.signIn({ email, password }).catch(async (error: unknown) => {
      if (error instanceof ProblemError)
        await recordFailedEntry(store, {
          email,
          address: reply.request.ip,
          reason: "wrong email or password",
        });
      throw error;
    });
    await recordEntry(store, action, me);
    reply.header("set-cookie", cookies);
    return me;
  }

  app.get(
    "/auth/state",
    {
      config: PUBLIC,
      schema: {
        operationId: "signInState",
        summary: "Say whether the first admin is still to be made, and whether there is single sign-on",
        response: { 200: SignInState },
      },
    },
    async () => ({ needsFirstAdmin: await store.accounts.needsFirstAdmin(), sso: settings.oidc?.name }),
  );

  app.post(
    "/auth/first-admin",
    {
      config: PUBLIC,
      schema: {
        operationId: "createFirstAdmin",
        summary: "Make the first admin with the printed link, and sign in",
        body: FirstAdminRequest,
        response: { 201: Me },
      },
    },
    async ({ body }, reply) => {
      if (!isSameSecret(body.token, firstAdminToken(store))) {
        throw new ProblemError(403, WRONG_LINK, [{ field: "token", message: WRONG_LINK }]);
      }
      // Whoever kept the used link could otherwise have passwords hashed without limit.
      if (!(await store.accounts.needsFirstAdmin()))
        throw new ProblemError(409, "This link has been used. Sign in instead.");
      const passwordHash = await hashPassword(body.password);
      await store.accounts.createFirstAdmin({ name: body.name, email: body.email, passwordHash });
      return reply.code(201).send(await signIn(body, reply, "createFirstAdmin"));
    },
  );

  app.post(
    "/auth/sign-in",
    {
      config: PUBLIC,
      schema: {
        operationId: "signIn",
        summary: "Start a session",
        body: SignInRequest,
        response: { 200: Me },
      },
    },
    ({ body }, reply) => limiter.attempt(reply, body.email, () => signIn(body, reply, "signIn")),
  );

  app.post(
    "/auth/sign-out",
    {
      config: SELF,
      schema: {
        operationId: "signOut",
        summary: "End the session and its websockets",
        response: { 204: NoContent },
      },
    },
    async ({ caller: { sessionId }, headers }, reply) => {
      if (sessionId !== null) {
        // better-auth reports success even when it could not delete the session.
        await store.accounts.endSession(sessionId);
        reply.header("set-cookie", await authenticator.signOut(headers));
      }
      return reply.code(204).send();
    },
  );

  app.post(
    "/auth/password",
    {
      config: SELF,
      schema: {
        operationId: "changePassword",
        summary: "Change the caller's password, and end their other sessions",
        body: ChangePasswordRequest,
        response: { 204: NoContent },
      },
    },
    async ({ caller, body, headers, ip: address }, reply) => {
      const { sessionId } = caller;
      const { id, email } = caller.me;
      if (sessionId === null || id === null || email === null)
        throw new ProblemError(403, "A token has no password.");
      await limiter.attempt(reply, email, async () => {
        if (await authenticator.changePassword(body, headers)) return;
        const reason = "wrong current password";
        await recordFailedEntry(store, { actor: actorOf(caller), email, address, reason });
        throw invalidFields(422, [{ field: "currentPassword", message: "is not your password" }]);
      });
      await store.accounts.endOtherSessions(id, sessionId);
      return reply.code(204).send();
    },
  );

  app.get(
    "/me",
    { config: SELF, schema: { operationId: "me", summary: "Say who is calling", response: { 200: Me } } },
    async ({ caller }) => caller.me,
  );
}
