import { agentConfig } from "./agent-config.ts";
import { attachments } from "./attachments.ts";
import { batches } from "./batches.ts";
import { budgets } from "./budgets.ts";
import { extensions } from "./extensions.ts";
import { insights } from "./insights.ts";
import { people } from "./people.ts";
import { reports } from "./reports.ts";
import { slack } from "./slack.ts";
import { terminal } from "./terminal.ts";

export const AREAS = [
  people,
  budgets,
  insights,
  batches,
  reports,
  agentConfig,
  extensions,
  slack,
  terminal,
  attachments,
];
