import type { ForgeOptions } from "../contract.ts";
import type { Driver } from "../driver.ts";
import { hubHints } from "../hub-shapes.ts";
import type { Transport } from "../transport.ts";
import { githubAccount } from "./account.ts";
import { githubActivity } from "./activity.ts";
import { connect } from "./client.ts";
import { githubIssues } from "./issues.ts";
import { githubPullRequests } from "./pull-requests.ts";
import { GITHUB_HINTS } from "./webhooks.ts";

export function createGitHubDriver(options: ForgeOptions, transport: Transport): Driver {
  const client = connect(options, transport);
  return {
    account: githubAccount(client),
    pullRequests: githubPullRequests(client, transport),
    issues: githubIssues(client),
    activity: githubActivity(client),
    hints: ({ event, payload }) => hubHints(GITHUB_HINTS, options.repoPath, event, payload),
  };
}
