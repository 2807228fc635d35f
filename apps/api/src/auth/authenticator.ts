import type { IncomingHttpHeaders } from "node:http";
import { type ChangePasswordRequest, type Me, Scope, type SignInRequest } from "@nightjar/protocol";
import { type Auth, type BetterAuthOptions, betterAuth } from "better-auth";
import { prismaAdapter } from "better-auth/adapters/prisma";
import { isAPIError } from "better-auth/api";
import { ProblemError } from "../problem.ts";
import type { ApiOptions } from "../services.ts";
import { listeningUrl, usesHttps } from "./addresses.ts";
import type { Caller } from "./caller.ts";
import { tokenCaller } from "./token-caller.ts";
import { isSameSecret } from "./tokens.ts";

const SESSION_SECONDS = 14 * 86_400;
/** It needs no database, so that metrics can be read in an outage. */
const ADMIN_TOKEN: Me = { id: null, name: "Admin token", email: null, role: "admin", teams: [] };

export interface Credentials {
  token: string | undefined;
  headers: IncomingHttpHeaders;
  /** Another site's page can make a browser send the cookie, so a change or a socket must say where it is from. */
  needsOrigin: boolean;
  /** Receives the cookies of a renewed session. Without it, the session is not renewed. */
  setCookies?(cookies: string[]): void;
}

export function cookieOnly({ cookie = "" }: IncomingHttpHeaders): Headers {
  return new Headers({ cookie });
}

/** Browsers share cookies between the ports of a host, so each installation has its own name. */
function cookiePrefix({ installationId }: ApiOptions["store"]): string {
  return `nightjar-${installationId.slice(-12)}`;
}

export function sessionCookieName({ settings, store }: ApiOptions): string {
  return `${usesHttps(settings) ? "__Secure-" : ""}${cookiePrefix(store)}.session_token`;
}

/** Each option that better-auth would otherwise take from the environment is set. */
export function authOptions({ settings, store, logger }: ApiOptions): BetterAuthOptions {
  const secret = store.secrets.deriveKey("sessions").toString("base64url");
  return {
    baseURL: settings.publicUrl ?? listeningUrl(settings.host, settings.port),
    secret,
    secrets: [{ version: 1, value: secret }],
    database: prismaAdapter(store.db, { provider: "postgresql" }),
    emailAndPassword: { enabled: true, disableSignUp: true },
    session: { expiresIn: SESSION_SECONDS },
    rateLimit: { enabled: false },
    // An environment variable overrides `enabled`. With `debug`, it prints its report and sends nothing even then.
    telemetry: { enabled: false, debug: true },
    logger: { log: (_level, message) => logger.debug({ library: "better-auth" }, message) },
    advanced: {
      cookiePrefix: cookiePrefix(store),
      useSecureCookies: usesHttps(settings),
    },
  };
}

/** Says who is calling. better-auth's own HTTP routes are never mounted. */
export class Authenticator {
  readonly #auth: Auth;
  readonly #adminToken: string | null;
  readonly #store: ApiOptions["store"];

  constructor(options: ApiOptions) {
    this.#auth = betterAuth(authOptions(options));
    this.#adminToken = options.settings.adminToken;
    this.#store = options.store;
  }

  async identify({ token, headers, needsOrigin, setCookies }: Credentials): Promise<Caller> {
    if (token !== undefined) {
      if (this.#adminToken && isSameSecret(token, this.#adminToken))
        return { me: ADMIN_TOKEN, scopes: Scope.options, sessionId: null, tokenId: null };
      const caller = await tokenCaller(this.#store, await this.#store.tokens.use(token));
      if (caller) return caller;
      throw new ProblemError(401, "The token is not valid. It may have expired or been revoked.");
    }
    const { response, headers: replyHeaders } = await this.#auth.api.getSession({
      headers: cookieOnly(headers),
      query: { disableRefresh: !setCookies },
      returnHeaders: true,
    });
    const me = response && (await this.#store.accounts.me(response.user.id));
    if (!me) throw new ProblemError(401, "Sign in, or send a bearer token.");
    setCookies?.(replyHeaders.getSetCookie());
    if (needsOrigin && headers.origin === undefined) {
      throw new ProblemError(403, "With a session cookie, this request needs an Origin header.");
    }
    return { me, scopes: Scope.options, sessionId: response.session.id, tokenId: null };
  }

  /** The same caller with the rights that they have now. Null if they have none left. */
  async judgeAgain(caller: Caller): Promise<Caller | null> {
    const { accounts, tokens } = this.#store;
    const { sessionId, tokenId } = caller;
    if (tokenId !== null) return tokenCaller(this.#store, await tokens.find({ id: tokenId }));
    if (sessionId === null || caller.me.id === null) return caller;
    const me = (await accounts.openSessions([sessionId])).has(sessionId) && (await accounts.me(caller.me.id));
    return me ? { ...caller, me } : null;
  }

  async signIn(body: SignInRequest): Promise<{ me: Me; cookies: string[] }> {
    try {
      const { response, headers } = await this.#auth.api.signInEmail({ body, returnHeaders: true });
      const me = await this.#store.accounts.me(response.user.id);
      if (me) return { me, cookies: headers.getSetCookie() };
    } catch (error) {
      if (!isAPIError(error) || error.statusCode >= 500) throw error;
    }
    throw new ProblemError(401, "The email or the password is wrong.");
  }

  /** False if the current password is wrong. */
  async changePassword(body: ChangePasswordRequest, headers: IncomingHttpHeaders): Promise<boolean> {
    try {
      await this.#auth.api.changePassword({ body, headers: cookieOnly(headers) });
      return true;
    } catch (error) {
      const code = isAPIError(error) && error.body?.code;
      if (code === "INVALID_PASSWORD") return false;
      if (code === "CREDENTIAL_ACCOUNT_NOT_FOUND")
        throw new ProblemError(409, "You use single sign-on, and have no password here to change.");
      throw error;
    }
  }

  /** Resolves with the cookies that clear the browser's. */
  async signOut(requestHeaders: IncomingHttpHeaders): Promise<string[]> {
    const { headers } = await this.#auth.api.signOut({
      headers: cookieOnly(requestHeaders),
      returnHeaders: true,
    });
    return headers.getSetCookie();
  }
}
