import type { AddBrowserRequest } from "@nightjar/protocol";
import { registerWorker } from "../install/service-worker.ts";

/** Each browser also names those after it. */
const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = { Android: "Android", iPhone: "iPhone", Mac: "macOS", Windows: "Windows", Linux: "Linux" };

function browserName(): string {
  const nameIn = (names: Record<string, string>): string | undefined =>
    Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  return [nameIn(BROWSERS) ?? "A browser", nameIn(SYSTEMS)].filter(Boolean).join(" on ");
}

export function whyNoPush(): string | null {
  if (!isSecureContext) return "Browsers allow notifications only over HTTPS, or on localhost.";
  return "PushManager" in window ? null : "This browser cannot receive notifications from web pages.";
}

async function present(): Promise<PushSubscription | null | undefined> {
  return (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription();
}

/** Null when this browser has no subscription. */
export async function ownEndpointHash(): Promise<string | null> {
  const subscription = whyNoPush() ? null : await present();
  if (!subscription) return null;
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(subscription.endpoint));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function subscribe(applicationServerKey: string): Promise<AddBrowserRequest> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error(
      "The browser blocks this site's notifications. Allow them in its settings, and try again.",
    );
  await registerWorker();
  const { pushManager } = await navigator.serviceWorker.ready;
  // An earlier one may be another person's, or for another installation's key.
  await (await present())?.unsubscribe();
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  const { p256dh = "", auth = "" } = subscription.toJSON().keys ?? {};
  return { name: browserName(), endpoint: subscription.endpoint, p256dh, authSecret: auth };
}
