import { type Actor, hasEnded, type TaskEvent, withoutRewound } from "@nightjar/protocol";
import type { Transaction } from "./database.ts";
import { ConflictError } from "./errors.ts";
import { type LogWriter, QUEUED } from "./log/log-writer.ts";
import { readEvents } from "./log/read.ts";

/** Whether a turn that a person stopped, or whose push they refused, has left changes. An update's own do not count. */
function hasUndeliveredWork(events: TaskEvent[]): boolean {
  let tree: string | null = null;
  let deliveredTree: string | null = null;
  let wasSteered = false;
  for (const { type, data } of withoutRewound(events)) {
    if (type === "checkpoint.saved") tree = data.tree;
    if (type === "branch.merged") deliveredTree = data.to;
    if (type === "message.sent" || type === "task.rewound" || type === "terminal.edited") wasSteered = true;
    if (type === "update.requested") wasSteered = false;
    if (type === "delivery.finished") deliveredTree = data.tree;
  }
  return wasSteered && tree !== deliveredTree;
}

async function wasProved(tx: Transaction, taskId: string, commit: string): Promise<boolean> {
  return (await tx.event.count({ where: { taskId, type: "proof.started", data: { contains: commit } } })) > 0;
}

/** What happens to a task's branch once it has been delivered. */
export class Reviews {
  readonly #writer: LogWriter;

  constructor(writer: LogWriter) {
    this.#writer = writer;
  }

  /** Starts a turn that merges the base branch into the task's. */
  async requestUpdate(taskId: string, by: Actor): Promise<void> {
    await this.#writer.change(taskId, async (log) => {
      const { status, commit, pullRequest } = log.progress;
      if (!hasEnded(status))
        throw new ConflictError(`The task is ${status}. Update it from its base once it has ended.`);
      if (commit === null)
        throw new ConflictError("The task has pushed no branch, so there is none to update.");
      if (pullRequest?.state === "merged")
        throw new ConflictError("The task's pull request is merged, so its branch needs no update.");
      if (hasUndeliveredWork(await readEvents(log.tx, taskId, 0))) {
        throw new ConflictError(
          "The task has changes that were never pushed, and an update would push them. Send a message to have them finished or undone first.",
        );
      }
      log.append({ type: "update.requested", data: { by } }, QUEUED);
    });
  }

  /**
   * Notes the branch's tip, which was read while `delivered` was the task's last commit. True when that is news.
   * A running task may have pushed it itself.
   */
  async noteTip(taskId: string, delivered: string, tip: string): Promise<boolean> {
    const { appended } = await this.#writer.change(taskId, async (log) => {
      const { status, commit, movedTo } = log.progress;
      if (status === "running" || commit !== delivered || tip === (movedTo ?? commit)) return;
      // A turn that broke off may have pushed its commit without logging that.
      if (!hasEnded(status) && tip !== commit && (await wasProved(log.tx, taskId, tip))) return;
      log.append({ type: "branch.moved", data: { commit: tip } });
    });
    return appended.length > 0;
  }
}
