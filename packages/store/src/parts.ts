import { type AgentConfigParts, agentConfigParts } from "./agent-config/index.ts";
import { type AttachmentsParts, attachmentsParts } from "./attachments/index.ts";
import { type BatchesParts, batchesParts } from "./batches/index.ts";
import { type BudgetsParts, budgetsParts } from "./budgets/index.ts";
import type { Database } from "./database.ts";
import { type ExtensionsParts, extensionsParts } from "./extensions/index.ts";
import { type InsightsParts, insightsParts } from "./insights/index.ts";
import type { LogWriter } from "./log/log-writer.ts";
import { Models } from "./models.ts";
import { type PeopleParts, peopleParts } from "./people/index.ts";
import { type ReportsParts, reportsParts } from "./reports/index.ts";
import { Repos } from "./repos.ts";
import { Reviews } from "./reviews.ts";
import type { Secrets } from "./secrets.ts";
import { type SlackParts, slackParts } from "./slack/index.ts";
import { TaskCommands } from "./task-commands.ts";
import { Tasks } from "./tasks.ts";
import { type TerminalParts, terminalParts } from "./terminal/index.ts";

/** The parts of the store that work as well inside a caller's transaction. */
export interface Parts
  extends PeopleParts,
    BudgetsParts,
    InsightsParts,
    BatchesParts,
    ReportsParts,
    AgentConfigParts,
    SlackParts,
    TerminalParts,
    AttachmentsParts,
    ExtensionsParts {
  models: Models;
  repos: Repos;
  commands: TaskCommands;
  reviews: Reviews;
  tasks: Tasks;
}

export function partsOn(db: Database, secrets: Secrets, writer: LogWriter): Parts {
  const tasks = new Tasks(db);
  const basics = { db, secrets, writer, tasks };
  return {
    tasks,
    commands: new TaskCommands(db, writer, tasks),
    models: new Models(db, secrets),
    repos: new Repos(db, secrets),
    reviews: new Reviews(writer),
    ...peopleParts(basics),
    ...budgetsParts(basics),
    ...insightsParts(basics),
    ...batchesParts(basics),
    ...reportsParts(basics),
    ...agentConfigParts(basics),
    ...slackParts(basics),
    ...terminalParts(basics),
    ...attachmentsParts(basics),
    ...extensionsParts(basics),
  };
}
