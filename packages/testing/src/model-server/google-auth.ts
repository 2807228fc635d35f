import { generateKeyPairSync, randomUUID, verify } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { googleError } from "./gemini.ts";
import { sendDocument } from "./send.ts";
import type { ModelServerOptions } from "./types.ts";
import type { Answer, Arrival } from "./wire.ts";

type Account = NonNullable<ModelServerOptions["serviceAccount"]>;

const TOKEN_URL = "https://oauth2.googleapis.com/token";
const ACCESS_TOKEN = `ya29.${randomUUID()}`;
const TOKEN_SECONDS = 3600;

/** An account for the server to know, and the key file that Google would hand out for it. */
export function createServiceAccount(): Account & { keyFile: Record<string, string> } {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const email = "agent@shop.iam.gserviceaccount.com";
  const keyFile = {
    type: "service_account",
    project_id: "shop",
    private_key_id: randomUUID(),
    private_key: String(privateKey.export({ type: "pkcs8", format: "pem" })),
    client_email: email,
    token_uri: TOKEN_URL,
  };
  return { email, publicKey, keyFile };
}

function isValidGrant(form: URLSearchParams, { email, publicKey }: Account): boolean {
  const [header, payload = "", signature = ""] = (form.get("assertion") ?? "").split(".");
  if (!verify("sha256", Buffer.from(`${header}.${payload}`), publicKey, Buffer.from(signature, "base64url")))
    return false;
  const { iss, aud, scope, iat, exp } = JSON.parse(Buffer.from(payload, "base64url").toString());
  return (
    form.get("grant_type") === "urn:ietf:params:oauth:grant-type:jwt-bearer" &&
    iss === email &&
    aud === TOKEN_URL &&
    scope === "https://www.googleapis.com/auth/cloud-platform" &&
    exp * 1000 > Date.now() &&
    exp - iat <= TOKEN_SECONDS + 1
  );
}

export async function exchangeToken(
  request: IncomingMessage,
  response: ServerResponse,
  { serviceAccount }: ModelServerOptions,
): Promise<void> {
  const form = new URLSearchParams(await text(request).catch(() => ""));
  if (serviceAccount && isValidGrant(form, serviceAccount))
    sendDocument(response, 200, {
      access_token: ACCESS_TOKEN,
      expires_in: TOKEN_SECONDS - 1,
      token_type: "Bearer",
    });
  else sendDocument(response, 400, { error: "invalid_grant", error_description: "Invalid JWT Signature." });
}

export function checkAccessToken({ request: { headers } }: Arrival): Answer | undefined {
  if (headers.authorization === `Bearer ${ACCESS_TOKEN}` && !headers["x-goog-api-key"]) return undefined;
  return googleError(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.");
}

export function checkGeminiKey({ request }: Arrival, { key }: ModelServerOptions): Answer | undefined {
  if (key === undefined || request.headers["x-goog-api-key"] === key) return undefined;
  return googleError(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", {
    reason: "API_KEY_INVALID",
  });
}
