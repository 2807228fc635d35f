import type { SystemInfo } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { DATABASE_DOWN, withinDatabaseDeadline } from "./database-outage.ts";

/** Why no task could run now. Anyone may read the problems, so they name no address. */
export async function readiness(store: Store): Promise<Pick<SystemInfo, "problems" | "workers">> {
  const [stored, queueAnswers] = await Promise.all([
    withinDatabaseDeadline(Promise.all([store.workers.alive(), store.db.model.count()])).catch(() => null),
    store.queue.isReachable(),
  ]);
  if (!stored) return { problems: [DATABASE_DOWN], workers: [] };
  const [workers, modelCount] = stored;
  const problems: string[] = [];
  if (!queueAnswers) problems.push("The queue cannot be reached. Tasks wait until it is back.");
  if (workers.length === 0) problems.push('No worker is running. Start one with "nightjar worker".');
  if (modelCount === 0)
    problems.push("No model is saved. Add one on the Models page, or set NIGHTJAR_MODEL.");
  return { problems, workers };
}
