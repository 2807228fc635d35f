import { JoinRequest, LinkPurpose, LinkRequest, Me, ResetPasswordRequest } from "@nightjar/protocol";
import type { FastifyReply } from "fastify";
import { recordEntry } from "../../../auth/audit-entry.ts";
import { hashPassword } from "../../../auth/passwords.ts";
import { PUBLIC } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";

function deadLink(): never {
  throw new ProblemError(
    410,
    "This link has been used, has expired or was revoked. Ask an admin for a new one.",
  );
}

/** A link's token goes in the body, to stay out of proxies' logs. */
export function joinRoutes(app: App, { store, authenticator, limiter }: Services): void {
  const { invitations, passwordResets } = store;

  /** The link is looked up first, so that only its holder can have a password hashed. */
  function signInByLink(
    reply: FastifyReply,
    links: typeof invitations | typeof passwordResets,
    { token, password }: ResetPasswordRequest,
    use: (passwordHash: string) => Promise<{ email: string } | null>,
  ): Promise<Me> {
    return limiter.attempt(reply, null, async () => {
      if (!(await links.purposeOf(token))) deadLink();
      const { email } = (await use(await hashPassword(password))) ?? deadLink();
      const { me, cookies } = await authenticator.signIn({ email, password });
      await recordEntry(store, links === invitations ? "join" : "resetPassword", me);
      reply.header("set-cookie", cookies);
      return me;
    });
  }

  app.post(
    "/auth/link",
    {
      config: PUBLIC,
      schema: {
        operationId: "readLink",
        summary: "Say what a one-time link is for, without using it",
        body: LinkRequest,
        response: { 200: LinkPurpose },
      },
    },
    ({ body: { token } }, reply) =>
      limiter.attempt(
        reply,
        null,
        async () =>
          (await invitations.purposeOf(token)) ?? (await passwordResets.purposeOf(token)) ?? deadLink(),
      ),
  );

  app.post(
    "/auth/join",
    {
      config: PUBLIC,
      schema: {
        operationId: "join",
        summary: "Make an account with an invitation's link, and sign in",
        body: JoinRequest,
        response: { 201: Me },
      },
    },
    async ({ body }, reply) => {
      const me = await signInByLink(reply, invitations, body, (hash) =>
        invitations.join(body.token, body.name, hash),
      );
      return reply.code(201).send(me);
    },
  );

  app.post(
    "/auth/reset-password",
    {
      config: PUBLIC,
      schema: {
        operationId: "resetPassword",
        summary: "Choose a new password with a reset link, end the account's sessions, and sign in",
        body: ResetPasswordRequest,
        response: { 200: Me },
      },
    },
    ({ body }, reply) =>
      signInByLink(reply, passwordResets, body, (hash) => passwordResets.use(body.token, hash)),
  );
}
