import type { ForgeOptions } from "../contract.ts";
import type { Driver } from "../driver.ts";
import { hubHints } from "../hub-shapes.ts";
import type { Transport } from "../transport.ts";
import { giteaAccount } from "./account.ts";
import { giteaActivity } from "./activity.ts";
import { connect } from "./client.ts";
import { giteaEditCheck } from "./edits.ts";
import { giteaIssues } from "./issues.ts";
import { giteaPullRequests } from "./pull-requests.ts";
import { GITEA_HINTS } from "./webhooks.ts";

export function createGiteaDriver(options: ForgeOptions, transport: Transport): Driver {
  const client = connect(options, transport);
  const isEdited = giteaEditCheck(client);
  return {
    account: giteaAccount(client, transport),
    pullRequests: giteaPullRequests(client),
    issues: giteaIssues(client, isEdited),
    activity: giteaActivity(client, isEdited),
    hints: ({ event, payload }) => hubHints(GITEA_HINTS, options.repoPath, event, payload),
  };
}
