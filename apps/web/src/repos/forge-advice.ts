import type { ForgeType } from "@nightjar/protocol";

interface ForgeAdvice {
  tokenNeeds: string;
  /** The way to the form for a new webhook, and what to set there beside the URL and the secret. */
  webhookForm: string;
  /** As that form names them. */
  events: string[];
}

export const FORGE_ADVICE: Record<ForgeType, ForgeAdvice> = {
  github: {
    tokenNeeds:
      "It needs to write contents, pull requests and issues, and to read checks, commit statuses and actions.",
    webhookForm: "Settings → Webhooks → Add webhook",
    events: [
      "Issues",
      "Issue comments",
      "Pull requests",
      "Pull request reviews",
      "Pushes",
      "Check suites",
      "Statuses",
      "Workflow runs",
    ],
  },
  gitlab: {
    tokenNeeds: "It needs the api scope, and the Developer role or higher.",
    webhookForm: "Settings → Webhooks → Add new webhook",
    events: ["Push events", "Comments", "Issues events", "Merge request events", "Pipeline events"],
  },
  gitea: {
    tokenNeeds: "It needs the scopes write:repository, write:issue and read:user.",
    webhookForm: "Settings → Webhooks → Add Webhook → Gitea",
    events: ["All Events"],
  },
};
