import {
  type Attempt,
  digestOf,
  isPushService,
  letterOf,
  sendMail,
  sendPush,
  sendWebhook,
} from "@nightjar/notify";
import type { Channel, Parcel } from "@nightjar/store";
import { type ForgeContext, pageUrl } from "../forge/context.ts";
import type { Services } from "../services.ts";

type Sending = Pick<Services, "store" | "logger"> & Pick<ForgeContext, "settings">;

function unsendable(message: string): Attempt {
  return { ok: false, isFinal: true, message };
}

async function send(services: Sending, { id, to, items }: Parcel): Promise<Attempt> {
  const { mailServer, subscribers, teamWebhooks } = services.store;
  const origin = pageUrl(services.settings, "/");
  const [{ kind, title, text, path, teamId, createdAt }] = items as [Parcel["items"][number]];
  if (to.channel === "webhook") {
    const webhook = await teamWebhooks.open(to.teamId);
    if (!webhook) return unsendable("The webhook has been removed.");
    const data = { teamId, title, text, url: new URL(path, origin).href };
    return sendWebhook(webhook, { id, type: kind, at: createdAt, data });
  }
  if (to.channel === "browser") {
    // Its owner may have been an admin when it was added.
    if (!to.isAdmins && !isPushService(to.target.endpoint))
      return unsendable("Its push service is not a known one.");
    const attempt = await sendPush({ secret: subscribers.pushSecret, origin }, to.target, {
      ...digestOf(items),
      id,
    });
    if (attempt.isGone) await subscribers.removeBrowser(to.browserId);
    return attempt;
  }
  const server = await mailServer.open();
  if (!server) return unsendable("The mail server has been removed.");
  const words = to.channel === "letter" ? { subject: title, text } : letterOf(items, origin);
  return sendMail(server, { id, to: to.address, ...words });
}

export async function sendDue(services: Sending, channel: Channel, stopping: AbortSignal): Promise<void> {
  const { store, logger } = services;
  while (!stopping.aborted) {
    const parcel = await store.outbox.take(channel);
    if (!parcel) return;
    const attempt = await send(services, parcel);
    if (!attempt.ok) logger.warn({ channel, cause: attempt.message }, "could not send a notification");
    await store.outbox.finish(parcel, attempt);
  }
}
