import { createECDH } from "node:crypto";
import type { PushTarget } from "@nightjar/protocol";
import { type Attempt, post } from "./post.ts";

/** Those of Chrome and its relatives, Firefox, Edge and Safari. */
const PUSH_SERVICES =
  /^(fcm\.googleapis\.com|jmt17\.google\.com|([\w-]+\.)+(push\.services\.mozilla\.com|notify\.windows\.com|push\.apple\.com))$/;
const KEPT_SECONDS = 12 * 3600;
/** With the title, and at six bytes for a character in JSON, this stays within a push message's 4 kB. */
const TEXT_CHARS = 350;

export interface Push {
  /** A repeat replaces what the browser shows. */
  id: string;
  title: string;
  text: string;
  path: string;
}

export interface Pusher {
  secret: Buffer;
  /** The service's address, which tells a push service who is writing. */
  origin: string;
}

/** A name that nobody but a browser's maker can point anywhere, so it cannot lead into a private network. */
export function isPushService(endpoint: string): boolean {
  const url = URL.parse(endpoint);
  return url?.protocol === "https:" && PUSH_SERVICES.test(url.host);
}

export function publicPushKey(secret: Buffer): string {
  const pair = createECDH("prime256v1");
  pair.setPrivateKey(secret);
  return pair.getPublicKey("base64url");
}

/** `isGone` when the subscription will never work again. */
export async function sendPush(
  { secret, origin }: Pusher,
  { endpoint, p256dh, authSecret }: PushTarget,
  { id, title, text, path }: Push,
): Promise<Attempt & { isGone: boolean }> {
  const { encrypt, getVapidHeaders } = await import("web-push");
  const payload = JSON.stringify({ id, title, text: text.slice(0, TEXT_CHARS).toWellFormed(), path });
  let body: Uint8Array<ArrayBuffer>;
  try {
    body = new Uint8Array(encrypt(p256dh, authSecret, payload, "aes128gcm").cipherText);
  } catch {
    return { ok: false, isFinal: true, isGone: true, message: "The browser's key cannot be used." };
  }
  const subject = origin.startsWith("https:") ? origin : "mailto:nightjar@example.com";
  const keys = [publicPushKey(secret), secret.toString("base64url")] as const;
  const headers = {
    authorization: getVapidHeaders(new URL(endpoint).origin, subject, ...keys, "aes128gcm").Authorization,
    "content-encoding": "aes128gcm",
    "content-type": "application/octet-stream",
    ttl: String(KEPT_SECONDS),
  };
  const { ok, message, status } = await post(endpoint, headers, body);
  const isGone = status === 404 || status === 410;
  return { ok, message, isGone, isFinal: isGone };
}
