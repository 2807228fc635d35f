import { hash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { Email, Name, type OidcSettings, type SsoRefusal } from "@nightjar/protocol";
import type { Admission } from "@nightjar/store";
import { type Auth, type BetterAuthOptions, betterAuth } from "better-auth";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import pTimeout from "p-timeout";
import type { ApiOptions } from "../services.ts";
import { authOptions, cookieOnly } from "./authenticator.ts";

export const SSO_CALLBACK_PATH = "/auth/sso/callback";
const PROVIDER_TIMEOUT_MS = 20_000;

export interface Redirect {
  location: string;
  cookies: string[];
}

export type SsoOutcome = Redirect & Admission & { claimedEmail?: string };

/** The provider's own word counts. Some never give one, and for those the operator names the domains. */
function verifiedEmail(claims: Record<string, unknown>, { verifiedDomains }: OidcSettings): string | null {
  const email = Email.safeParse(claims.email).data?.toLowerCase();
  if (!email) return null;
  const verified = claims.email_verified ?? verifiedDomains.includes(email.split("@")[1] ?? "");
  return verified === true || verified === "true" ? email : null;
}

function refusalFor(code: string | null): SsoRefusal {
  if (code === "access_denied") return "declined";
  if (code === "email_not_found") return "unverified";
  return code?.startsWith("state_") ? "stale" : "failed";
}

/**
 * The code flow, with state, PKCE and a nonce, is better-auth's. Who may come in is `store.identities`'s.
 * Each step reads the provider's metadata afresh, so that its outage never reaches passwords or sessions.
 */
export class SingleSignOn {
  readonly #options: ApiOptions;
  readonly #oidc: OidcSettings;
  /** A subject means something only at its own issuer. */
  readonly #providerId: string;

  constructor(options: ApiOptions, oidc: OidcSettings) {
    this.#options = options;
    this.#oidc = oidc;
    this.#providerId = `oidc-${hash("sha256", oidc.issuer).slice(0, 16)}`;
  }

  /** `returnUrl` must be within `origin`. */
  async start(origin: string, returnUrl: string): Promise<Redirect> {
    const body = { provider: this.#providerId, callbackURL: returnUrl, disableRedirect: true };
    const starting = this.#auth(origin).api.signInSocial({ body, returnHeaders: true });
    const { response, headers } = await pTimeout(starting, { milliseconds: PROVIDER_TIMEOUT_MS });
    return { location: response.url ?? "", cookies: headers.getSetCookie() };
  }

  /** `search` is the query with which the provider sent the browser back. */
  async finish(origin: string, search: string, headers: IncomingHttpHeaders): Promise<SsoOutcome> {
    let judged: (Admission & { claimedEmail?: string }) | undefined;
    const auth = this.#auth(origin, async (claims) => {
      if (typeof claims.sub !== "string" || claims.sub === "")
        throw new Error("The provider named no subject.");
      const email = verifiedEmail(claims, this.#oidc);
      const admission = await this.#options.store.identities.admit({
        providerId: this.#providerId,
        subject: claims.sub,
        email,
        name: Name.safeParse(claims.name).data ?? email?.split("@")[0] ?? "",
      });
      judged = { ...admission, claimedEmail: Email.safeParse(claims.email).data };
    });
    const url = `${origin}/api/auth/callback/${this.#providerId}${search}`;
    const finishing = auth.handler(new Request(url, { headers: cookieOnly(headers) }));
    const response = await pTimeout(finishing, { milliseconds: PROVIDER_TIMEOUT_MS });
    const location = new URL(response.headers.get("location") ?? "/api/auth/error", origin);
    const redirect = { location: location.href, cookies: response.headers.getSetCookie() };
    if (judged && ("refusal" in judged || location.pathname !== "/api/auth/error"))
      return { ...redirect, ...judged };
    const code = location.searchParams.get("error");
    this.#options.logger.warn({ code }, "single sign-on failed");
    return { ...redirect, refusal: refusalFor(code) };
  }

  /** better-auth itself makes and links no account. `onVerified` has the claims of a checked ID token first. */
  #auth(origin: string, onVerified?: (claims: Record<string, unknown>) => Promise<void>): Auth {
    const { issuer, clientId, clientSecret } = this.#oidc;
    const { logger } = this.#options;
    const provider = genericOAuth({
      config: [
        {
          providerId: this.#providerId,
          discoveryUrl: `${issuer}/.well-known/openid-configuration`,
          clientId,
          clientSecret,
          authentication: "basic",
          redirectURI: `${origin}/api/v1${SSO_CALLBACK_PATH}`,
          scopes: ["openid", "email", "profile"],
          pkce: true,
          requireIdTokenVerification: true,
          disableSignUp: true,
          async mapProfileToUser(claims): Promise<Record<string, never>> {
            await onVerified?.(claims);
            return {};
          },
        },
      ],
    });
    const common = authOptions(this.#options);
    return betterAuth<BetterAuthOptions>({
      ...common,
      baseURL: origin,
      plugins: [provider],
      // The provider's tokens are of no further use, and so are never stored.
      account: { accountLinking: { enabled: false }, updateAccountOnSignIn: false },
      // Five minutes, the default, is short for a second factor.
      advanced: { ...common.advanced, cookies: { state: { attributes: { maxAge: 600 } } } },
      logger: { log: (_level, message) => logger.warn({ library: "better-auth" }, message) },
    });
  }
}
