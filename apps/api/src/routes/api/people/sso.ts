import type { SsoRefusal } from "@nightjar/protocol";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import { recordEntry, recordFailedEntry } from "../../../auth/audit-entry.ts";
import { type Redirect, SingleSignOn, SSO_CALLBACK_PATH } from "../../../auth/single-sign-on.ts";
import { PUBLIC } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import { publicOrigin } from "../../../public-origin.ts";
import type { App, Services } from "../../../services.ts";

const START_PATH = "/auth/sso/start";
const ACTIONS = { known: "signInWithSso", linked: "linkSso", joined: "joinWithSso" } as const;
/** Providers add parameters of their own. */
const FOR_BROWSERS = { config: PUBLIC, schema: { hide: true, querystring: z.looseObject({}) } };

function refused(refusal: SsoRefusal, cookies: string[] = []): Redirect {
  return { location: `/sign-in?sso=${refusal}`, cookies };
}

/** Anyone can write the link, so it may only lead to a page of this site. */
function returnUrl(next: string | null, origin: string): string {
  const wanted = URL.parse(next ?? "/", origin);
  return wanted?.href.startsWith(`${origin}/`) && !wanted.pathname.startsWith("/api/")
    ? wanted.href
    : `${origin}/`;
}

/** A browser's two redirects. They are not for programs, and so not in the OpenAPI document. */
export function ssoRoutes(app: App, services: Services): void {
  const { store, settings, limiter, logger } = services;
  if (!settings.oidc) return;
  const sso = new SingleSignOn(services, settings.oidc);

  async function redirect(reply: FastifyReply, step: (url: URL) => Promise<Redirect>): Promise<FastifyReply> {
    const { location, cookies } = await limiter
      .countSsoStep(reply)
      .then(() => step(new URL(reply.request.url, publicOrigin(app, settings))))
      .catch((err: unknown) => {
        if (err instanceof ProblemError) return refused("tooMany");
        logger.warn({ err }, "single sign-on failed");
        return refused("failed");
      });
    return reply.header("set-cookie", cookies).redirect(location, 303);
  }

  app.get(START_PATH, FOR_BROWSERS, (_request, reply) =>
    redirect(reply, ({ searchParams }) => {
      const origin = publicOrigin(app, settings);
      return sso.start(origin, returnUrl(searchParams.get("next"), origin));
    }),
  );

  app.get(SSO_CALLBACK_PATH, FOR_BROWSERS, ({ headers, ip }, reply) =>
    redirect(reply, async ({ search }) => {
      const outcome = await sso.finish(publicOrigin(app, settings), search, headers);
      if ("person" in outcome) {
        await recordEntry(store, ACTIONS[outcome.how], outcome.person);
        return outcome;
      }
      const { refusal, claimedEmail: email, cookies } = outcome;
      // Only someone whom the provider signed in is worth an entry: anyone can open this address.
      if (email) await recordFailedEntry(store, { email, address: ip, reason: `single sign-on: ${refusal}` });
      return refused(refusal, cookies);
    }),
  );
}
