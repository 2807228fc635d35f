import { SlackFailure } from "@nightjar/slack";
import type { SlackApi } from "@nightjar/slack/bolt";
import type { OpenSlackConnection, Store } from "@nightjar/store";
import type { Logger } from "pino";

/** What work for one saved connection needs. */
export interface Session {
  store: Store;
  logger: Logger;
  connection: OpenSlackConnection;
  api: SlackApi;
  /** The address of a page of the web app. */
  urlOf(path: string): string;
}

/** Bolt is loaded only where Slack is set up. */
export function loadBolt(): Promise<typeof import("@nightjar/slack/bolt")> {
  return import("@nightjar/slack/bolt");
}

/** A rest that Slack asks for is kept by every API. Any other failure of Slack's shows on the admin's page. */
export async function noteFailure({ store, logger }: Session, err: unknown): Promise<void> {
  if (err instanceof SlackFailure && err.pauseSeconds !== undefined)
    return store.slack.connection.pause(err.pauseSeconds);
  logger.warn({ err }, "could not finish some work for Slack");
  if (err instanceof SlackFailure) await store.slack.connection.notePost(err.message);
}
