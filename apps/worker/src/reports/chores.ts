import type { Every } from "../repeat.ts";
import type { Services } from "../services.ts";
import { sendDue } from "./send.ts";
import { tryDueMerges } from "./trials.ts";

const OUTBOX_EVERY_MS = 2000;
const TRIALS_EVERY_MS = 1000;
const REPORTS_EVERY_MS = 10_000;
const FORGET_EVERY_MS = 3_600_000;

export function reportChores(services: Services, every: Every, stopping: AbortSignal): Promise<void>[] {
  const { outbox, reportAnnouncer, trialMerges } = services.store;
  return [
    every(TRIALS_EVERY_MS, "trial-merge branches", () => tryDueMerges(services, stopping)),
    every(REPORTS_EVERY_MS, "announce reports", () => reportAnnouncer.announceDue()),
    every(OUTBOX_EVERY_MS, "address announcements", () => outbox.address()),
    // Apart, so that a slow receiver holds up only its own kind.
    ...(["email", "letter", "browser", "webhook"] as const).map((channel) =>
      every(OUTBOX_EVERY_MS, `send notifications by ${channel}`, () => sendDue(services, channel, stopping)),
    ),
    every(FORGET_EVERY_MS, "forget old notifications", () => outbox.forgetOld()),
    every(FORGET_EVERY_MS, "forget old trial merges", () => trialMerges.forgetOld()),
  ];
}
