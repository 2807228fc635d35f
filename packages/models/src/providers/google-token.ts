/** Trades a service account's key for an access token (RFC 7523). */
import { type ModelConnection, readServiceAccount } from "@nightjar/protocol";
import { importPKCS8, SignJWT } from "jose";
import { z } from "zod";
import { DiagnosedError, excerptOf } from "../errors.ts";
import { fetchConfigured } from "../http.ts";

/** Never the key file's `token_uri`: a pasted file does not choose where we connect. */
const TOKEN_URL = "https://oauth2.googleapis.com/token";
const SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const RENEW_EARLY_MS = 5 * 60_000;

const Grant = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.number() });

const tokens = new WeakMap<ModelConnection, { value: string; renewAt: number }>();

async function signAssertion({ serviceAccountKey }: ModelConnection): Promise<string> {
  const account = readServiceAccount(serviceAccountKey ?? "");
  const key = account && (await importPKCS8(account.private_key, "RS256").catch(() => undefined));
  if (!account || !key)
    throw new DiagnosedError(
      "auth",
      "The service account's private key cannot be read. Give its key file unchanged.",
    );
  return new SignJWT({ scope: SCOPE })
    .setProtectedHeader({ alg: "RS256", typ: "JWT", kid: account.private_key_id })
    .setIssuer(account.client_email)
    .setAudience(TOKEN_URL)
    .setIssuedAt()
    .setExpirationTime("1h")
    .sign(key);
}

async function exchange(
  connection: ModelConnection,
  signal: RequestInit["signal"],
): Promise<z.infer<typeof Grant>> {
  const assertion = await signAssertion(connection);
  const response = await fetchConfigured(TOKEN_URL, {
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: String(
      new URLSearchParams({ grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion }),
    ),
    signal,
  }).catch((error: Error) => {
    const cause = excerptOf(String(error.cause ?? error), connection);
    throw new DiagnosedError(
      "unavailable",
      `${TOKEN_URL}, which issues Vertex's tokens, cannot be reached. (${cause})`,
    );
  });
  if (response.ok) {
    const grant = Grant.safeParse(await response.json().catch(() => undefined)).data;
    if (grant) return grant;
    throw new DiagnosedError("unavailable", `${TOKEN_URL} did not answer with a token.`);
  }
  const words = (await response.text()).replaceAll(assertion, "[key]");
  const quote = `(HTTP ${response.status}: ${excerptOf(words, connection)})`;
  throw [400, 401, 403].includes(response.status)
    ? new DiagnosedError(
        "auth",
        `Google refused the service account's key. Check that it is still active, and this server's clock. ${quote}`,
      )
    : new DiagnosedError("unavailable", `${TOKEN_URL} issued no token. ${quote}`);
}

export async function accessToken(
  connection: ModelConnection,
  signal: RequestInit["signal"],
): Promise<string> {
  const held = tokens.get(connection);
  if (held && Date.now() < held.renewAt) return held.value;
  const { access_token: value, expires_in: seconds } = await exchange(connection, signal);
  tokens.set(connection, { value, renewAt: Date.now() + seconds * 1000 - RENEW_EARLY_MS });
  return value;
}

export function forgetToken(connection: ModelConnection): void {
  tokens.delete(connection);
}
