import type { Basics } from "../basics.ts";
import { ReportAnnouncer } from "./announce-reports.ts";
import { MailServer } from "./mail-server.ts";
import { Outbox } from "./outbox.ts";
import { Reports } from "./reports.ts";
import { Subscribers } from "./subscribers.ts";
import { TeamWebhooks } from "./team-webhooks.ts";
import { TrialMerges } from "./trial-merges.ts";

export type { Channel } from "./addressing.ts";
export type { Parcel } from "./outbox.ts";
export type { HeldTrial, TrialOutcome } from "./trial-merges.ts";

export interface ReportsParts {
  reports: Reports;
  reportAnnouncer: ReportAnnouncer;
  trialMerges: TrialMerges;
  outbox: Outbox;
  subscribers: Subscribers;
  mailServer: MailServer;
  teamWebhooks: TeamWebhooks;
}

export function reportsParts({ db, secrets, tasks }: Basics): ReportsParts {
  const trialMerges = new TrialMerges(db);
  const reports = new Reports(db, tasks, trialMerges);
  const subscribers = new Subscribers(db, secrets);
  return {
    ...{ reports, trialMerges, subscribers },
    reportAnnouncer: new ReportAnnouncer(db, reports),
    outbox: new Outbox(db, secrets, subscribers),
    mailServer: new MailServer(db, secrets),
    teamWebhooks: new TeamWebhooks(db, secrets),
  };
}
