import { recordSpend } from "../budgets/spend.ts";
import { projectInsights } from "../insights/project.ts";
import { projectNotifications } from "../reports/project.ts";
import type { LockedLog } from "./locked-log.ts";

/**
 * What else derives from the log, written in the same transaction as the events and the task's row. They run at
 * every append, so each returns without a query unless an event concerns it. A step's routine events can pass them
 * by: see `LogTail`.
 */
export const PROJECTIONS: ((log: LockedLog) => Promise<void>)[] = [
  recordSpend,
  projectInsights,
  projectNotifications,
];
