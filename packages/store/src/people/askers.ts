import type { Actor } from "@nightjar/protocol";
import type { Database } from "../database.ts";

/** A person on a forge has no id here, and is known by their email. The admin token has neither. */
function isSame(one: Actor, other: Actor): boolean {
  if (one.id !== null) return one.id === other.id;
  if (one.email) return one.email.toLowerCase() === other.email;
  return other.id === null && one.name === other.name;
}

/** Who asked for a task: whoever made it, forked it or sent it a message, even one that a rewind dropped. */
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
    return new Set(asks.filter(({ data }) => isSame(JSON.parse(data).by, actor)).map(({ taskId }) => taskId));
  }
}
