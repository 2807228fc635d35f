import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { OidcSettings } from "@nightjar/protocol";
import Provider from "oidc-provider";

const CLIENT = { clientId: "nightjar", clientSecret: "a secret: with +odd/ characters" };
const LIFETIME_SECONDS = 600;

export interface Claims {
  sub: string;
  email?: string;
  email_verified?: boolean;
  name?: string;
}

export interface IdentityProvider extends AsyncDisposable {
  settings: OidcSettings;
  /** Who sits at the provider's sign-in page. Null declines. */
  visitor: Claims | null;
  /** Registers the service at this address as the client. */
  serve(origin: string): void;
}

/** A real OpenID provider on loopback, which demands PKCE. Only its sign-in page is played by `visitor`. */
export async function startIdentityProvider(): Promise<IdentityProvider> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const accounts = new Map<string, Claims>();

  async function signIn(
    provider: Provider,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const { visitor } = running;
    if (!visitor) return provider.interactionFinished(request, response, { error: "access_denied" });
    accounts.set(visitor.sub, visitor);
    const grant = new provider.Grant({ accountId: visitor.sub, clientId: CLIENT.clientId });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId: visitor.sub }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  function serve(origin: string): void {
    const lifetimes = ["AccessToken", "Grant", "IdToken", "Interaction", "Session"];
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: CLIENT.clientId,
          client_secret: CLIENT.clientSecret,
          redirect_uris: [`${origin}/api/v1/auth/sso/callback`],
        },
      ],
      jwks: { keys: [key] },
      cookies: { keys: ["only for tests"] },
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: Object.fromEntries(lifetimes.map((kind) => [kind, LIFETIME_SECONDS])),
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ ...accounts.get(sub), sub }) }),
    });
    const answer = provider.callback();
    server.on("request", (request, response) => {
      void (request.url?.startsWith("/interaction/")
        ? signIn(provider, request, response)
        : answer(request, response));
    });
  }

  const running: IdentityProvider = {
    settings: { issuer, ...CLIENT, name: "Example ID", verifiedDomains: [] },
    visitor: null,
    serve,
    async [Symbol.asyncDispose](): Promise<void> {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return running;
}
