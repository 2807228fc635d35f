import type { Budget, Reason, Task } from "@nightjar/protocol";
import { batchStop } from "../batches/stop.ts";
import { type Database, PREPARED } from "../database.ts";
import { type LogWriter, QUEUED } from "../log/log-writer.ts";
import { heldBy, readBudgets } from "./standing.ts";
import { BUDGET_CODE, reasonOf } from "./wording.ts";

interface Stop {
  reason: Reason;
  resumeAt?: string;
}

interface Parked {
  id: string;
  teamId: string;
  userId: string | null;
  message: string;
  resumeAt: Date | null;
}

/** Of several that are used up, the one that lasts longest says when the task can go on. */
function stopBy(budgets: Budget[]): Stop | null {
  const usedUp = budgets.filter(({ state }) => state === "usedUp");
  const last = usedUp.toSorted((one, other) => one.endsAt.localeCompare(other.endsAt)).at(-1);
  return last ? { reason: reasonOf(last), resumeAt: last.endsAt } : null;
}

/** Stops tasks at their budgets, and lets them go on. */
export class BudgetGate {
  readonly #db: Database;
  readonly #writer: LogWriter;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
  }

  /** Why the task may not call a model now. */
  async stopFor({
    teamId,
    batchId,
    createdBy,
    turn,
  }: Pick<Task, "teamId" | "batchId" | "createdBy" | "turn">): Promise<Stop | null> {
    const reason = batchId && (await batchStop(this.#db, batchId, turn));
    if (reason) return { reason };
    const own = heldBy([teamId], createdBy.id ? [createdBy.id] : []);
    // Planning the sums takes longer than the rest of a step's queries together.
    const any = await this.#db.$queryRaw<unknown[]>`${PREPARED} SELECT 1 FROM budgets b WHERE ${own} LIMIT 1`;
    return any.length > 0 ? stopBy(await readBudgets(this.#db, own)) : null;
  }

  /**
   * Queues the tasks whose budget no longer stops them, and keeps the others' reasons true. It is repeated, and not
   * done as a budget changes, because a task can be on its way to waiting at that moment.
   */
  async release(): Promise<void> {
    const parked = await this.#db.$queryRaw<Parked[]>`
      SELECT id, "teamId", "createdById" AS "userId", progress->'reason'->>'message' AS message, "resumeAt"
      FROM tasks WHERE status = 'waiting' AND progress->'reason'->>'code' = ${BUDGET_CODE} ORDER BY id`;
    if (parked.length === 0) return;
    const teamIds = [...new Set(parked.map(({ teamId }) => teamId))];
    const userIds = [...new Set(parked.flatMap(({ userId }) => userId ?? []))];
    const budgets = await readBudgets(this.#db, heldBy(teamIds, userIds));
    for (const task of parked) {
      const own = budgets.filter(({ teamId, userId }) =>
        teamId ? teamId === task.teamId : userId === task.userId,
      );
      const stop = stopBy(own);
      if (stop?.reason.message === task.message && stop.resumeAt === task.resumeAt?.toISOString()) continue;
      await this.#writer.changeIfThere(task.id, (log) => {
        const { status, reason, resumeAt } = log.progress;
        if (status !== "waiting" || reason?.code !== BUDGET_CODE) return;
        if (!stop) log.append(QUEUED);
        else if (stop.reason.message !== reason.message || stop.resumeAt !== resumeAt)
          log.append({ type: "status.changed", data: { status, ...stop } });
      });
    }
  }
}
