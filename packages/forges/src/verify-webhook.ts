import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { ForgeError, type ForgeType, type WebhookDelivery, type WebhookRequest } from "./contract.ts";

/** Of each list, the first header that is present counts. */
interface Scheme {
  proof: string[];
  expected(secret: string, rawBody: Uint8Array): string;
  event: string[];
  id: string[];
}

function hmac(secret: string, rawBody: Uint8Array): string {
  return createHmac("sha256", secret).update(rawBody).digest("hex");
}

function sha256(data: string | Uint8Array): Buffer {
  return createHash("sha256").update(data).digest();
}

const SCHEMES: Record<ForgeType, Scheme> = {
  github: {
    proof: ["x-hub-signature-256"],
    expected: (secret, rawBody) => `sha256=${hmac(secret, rawBody)}`,
    event: ["x-github-event"],
    id: ["x-github-delivery"],
  },
  gitlab: {
    proof: ["x-gitlab-token"],
    expected: (secret) => secret,
    event: ["x-gitlab-event"],
    id: ["idempotency-key"],
  },
  gitea: {
    proof: ["x-forgejo-signature", "x-gitea-signature"],
    expected: hmac,
    // The plain event header gives a review and a comment the same name.
    event: ["x-forgejo-event-type", "x-gitea-event-type"],
    id: ["x-forgejo-delivery", "x-gitea-delivery"],
  },
};

function parsePayload(rawBody: Uint8Array): unknown {
  const text = new TextDecoder().decode(rawBody);
  try {
    // GitHub's form for a new webhook starts out on this encoding.
    return JSON.parse(text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text);
  } catch {
    throw new ForgeError("invalid", "The webhook's body is not JSON.");
  }
}

/** Throws `auth` unless the request proves the secret, and `invalid` if it then makes no sense. */
export function verifyWebhook(type: ForgeType, secret: string, request: WebhookRequest): WebhookDelivery {
  const { headers, rawBody } = request;
  const first = (names: string[]): string | undefined =>
    names
      .map((name) => headers[name])
      .find((value): value is string => typeof value === "string" && value !== "");
  const scheme = SCHEMES[type];
  // Hashing evens the lengths, which the comparison would otherwise give away.
  const isProved = timingSafeEqual(
    sha256(first(scheme.proof) ?? ""),
    sha256(scheme.expected(secret, rawBody)),
  );
  if (secret === "" || !isProved) throw new ForgeError("auth", "The webhook's signature or secret is wrong.");

  const event = first(scheme.event);
  if (!event) throw new ForgeError("invalid", "The webhook names no event.");
  return { id: first(scheme.id) ?? sha256(rawBody).toString("hex"), event, payload: parsePayload(rawBody) };
}
