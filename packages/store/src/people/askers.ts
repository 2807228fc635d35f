import { type Actor, type EventData, isSameActor } from "@nightjar/protocol";
import type { Database } from "../database.ts";

function askersIn(data: string): Actor[] {
  const { by, writtenBy = [] }: Pick<EventData<"message.sent">, "by" | "writtenBy"> = JSON.parse(data);
  return [by, ...writtenBy];
}

/** Who asked for a task: whoever made, wrote or forked it, or sent it a message, even a rewound one. */
export class Askers {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Those of the tasks that `actor` asked for, in repos that need another approver. */
  async barredFrom(taskIds: string[], actor: Actor): Promise<Set<string>> {
    const ruled = await this.#db.task.findMany({
      where: { id: { in: taskIds }, repo: { needsOtherApprover: true } },
      select: { id: true },
    });
    if (ruled.length === 0) return new Set();
    const asks = await this.#db.event.findMany({
      where: {
        taskId: { in: ruled.map(({ id }) => id) },
        type: { in: ["task.created", "task.forked", "message.sent"] },
      },
      select: { taskId: true, data: true },
    });
    const own = asks.filter(({ data }) => askersIn(data).some((asker) => isSameActor(asker, actor)));
    return new Set(own.map(({ taskId }) => taskId));
  }
}
