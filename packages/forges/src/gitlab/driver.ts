import type { ForgeOptions } from "../contract.ts";
import type { Driver } from "../driver.ts";
import type { Transport } from "../transport.ts";
import { gitlabAccount } from "./account.ts";
import { gitlabActivity } from "./activity.ts";
import { connect } from "./client.ts";
import { gitlabIssues } from "./issues.ts";
import { gitlabMergeRequests } from "./merge-requests.ts";
import { gitlabHints } from "./webhooks.ts";

export function createGitLabDriver(options: ForgeOptions, transport: Transport): Driver {
  const client = connect(options, transport);
  return {
    account: gitlabAccount(client),
    pullRequests: gitlabMergeRequests(client),
    issues: gitlabIssues(client),
    activity: gitlabActivity(client, transport),
    hints: ({ payload }) => gitlabHints(client, payload),
  };
}
