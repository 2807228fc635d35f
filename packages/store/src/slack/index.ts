import type { Basics } from "../basics.ts";
import { SlackChannels } from "./channels.ts";
import { SlackConnections } from "./connection.ts";
import { SlackJobs } from "./jobs.ts";
import { SlackLinks } from "./links.ts";
import { SlackThreads } from "./threads.ts";

export type { OpenSlackConnection } from "./connection.ts";
export type { SlackJob } from "./jobs.ts";
export { SLACK_OFFER_MINUTES } from "./links.ts";
export type { HeldThread } from "./threads.ts";

export interface SlackParts {
  slack: {
    connection: SlackConnections;
    links: SlackLinks;
    channels: SlackChannels;
    threads: SlackThreads;
    jobs: SlackJobs;
  };
}

export function slackParts({ db, secrets }: Basics): SlackParts {
  return {
    slack: {
      connection: new SlackConnections(db, secrets),
      links: new SlackLinks(db),
      channels: new SlackChannels(db),
      threads: new SlackThreads(db),
      jobs: new SlackJobs(db, secrets),
    },
  };
}
