import type { IncomingHttpHeaders } from "node:http";
import { type ChangePasswordRequest, type Me, Scope, type SignInRequest } from "@nightjar/protocol";
import { type Auth, type BetterAuthOptions, betterAuth } from "better-auth";
import { prismaAdapter } from "better-auth/adapters/prisma";
import { isAPIError } from "better-auth/api";
import { invalidFields, ProblemError } from "../problem.ts";
import type { ApiOptions } from "../services.ts";
import { listeningUrl, usesHttps } from "./addresses.ts";
import type { Caller } from "./caller.ts";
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

interface User {
  id: string;
  name: string;
  email: string;
  role?: unknown;
}

function cookieOnly({ cookie = "" }: IncomingHttpHeaders): Headers {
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
function authOptions({ settings, store, logger }: ApiOptions): BetterAuthOptions {
  const secret = store.secrets.deriveKey("sessions").toString("base64url");
  return {
    baseURL: settings.publicUrl ?? listeningUrl(settings.host, settings.port),
    secret,
    secrets: [{ version: 1, value: secret }],
    database: prismaAdapter(store.db, { provider: "postgresql" }),
    emailAndPassword: { enabled: true, disableSignUp: true },
    user: { additionalFields: { role: { type: "string", input: false } } },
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
      throw new ProblemError(401, "The token is not valid.");
    }
    const { response, headers: replyHeaders } = await this.#auth.api.getSession({
      headers: cookieOnly(headers),
      query: { disableRefresh: !setCookies },
      returnHeaders: true,
    });
    if (!response) throw new ProblemError(401, "Sign in, or send a bearer token.");
    setCookies?.(replyHeaders.getSetCookie());
    if (needsOrigin && headers.origin === undefined) {
      throw new ProblemError(403, "With a session cookie, this request needs an Origin header.");
    }
    return {
      me: await this.#me(response.user),
      scopes: Scope.options,
      sessionId: response.session.id,
      tokenId: null,
    };
  }

  async signIn(body: SignInRequest): Promise<{ me: Me; cookies: string[] }> {
    try {
      const { response, headers } = await this.#auth.api.signInEmail({ body, returnHeaders: true });
      return { me: await this.#me(response.user), cookies: headers.getSetCookie() };
    } catch (error) {
      if (isAPIError(error) && error.statusCode < 500)
        throw new ProblemError(401, "The email or the password is wrong.");
      throw error;
    }
  }

  /** The caller's own session stays, so that its sockets do. */
  async changePassword(body: ChangePasswordRequest, requestHeaders: IncomingHttpHeaders): Promise<void> {
    const headers = cookieOnly(requestHeaders);
    try {
      await this.#auth.api.changePassword({ body, headers });
    } catch (error) {
      if (isAPIError(error) && error.body?.code === "INVALID_PASSWORD")
        throw invalidFields(422, [{ field: "currentPassword", message: "is not your password" }]);
      throw error;
    }
    await this.#auth.api.revokeOtherSessions({ headers });
  }

  /** Resolves with the cookies that clear the browser's. */
  async signOut(requestHeaders: IncomingHttpHeaders): Promise<string[]> {
    const { headers } = await this.#auth.api.signOut({
      headers: cookieOnly(requestHeaders),
      returnHeaders: true,
    });
    return headers.getSetCookie();
  }

  async #me({ id, name, email, role }: User): Promise<Me> {
    const teams = await this.#store.accounts.teamsOf(id, role === "admin");
    const inTeams = teams.some((team) => team.role === "member") ? "member" : "viewer";
    return { id, name, email, role: role === "admin" ? role : inTeams, teams };
  }
}
