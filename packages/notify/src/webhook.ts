import { type Attempt, post } from "./post.ts";

export interface WebhookEvent {
  /** The same at each attempt, so that a receiver can drop a repeat. */
  id: string;
  type: string;
  at: Date;
  data: object;
}

/** Signs as the Standard Webhooks specification says. */
export async function sendWebhook(
  { url, secret }: { url: string; secret: string },
  { id, type, at, data }: WebhookEvent,
): Promise<Attempt> {
  const { Webhook } = await import("standardwebhooks");
  const body = JSON.stringify({ type, timestamp: at.toISOString(), data });
  const now = new Date();
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, body),
  };
  const { ok, message, status } = await post(url, headers, body);
  return { ok, message, isFinal: status === 410 };
}
