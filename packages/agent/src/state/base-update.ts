import type { TaskEvent } from "@nightjar/protocol";

/** How far an update from the base branch has got, and whether its turn needs the model. */
export class BaseUpdate {
  /** Asked for, and not merged yet. */
  isPending = false;
  /** The service's own, while there is nothing for the model to answer. */
  summary: string | null = null;
  #hasMessage = false;
  /** They outlast a cancel, so that asking again does not deliver them unresolved. */
  #hasConflicts = false;
  #hasFailed = false;

  apply({ type, data }: TaskEvent): void {
    switch (type) {
      case "update.requested":
        this.isPending = true;
        this.summary = null;
        this.#hasMessage = false;
        this.#hasFailed = false;
        break;
      case "update.merged":
        this.isPending = false;
        this.#hasConflicts ||= data.conflicts.length > 0;
        this.summary = this.#hasConflicts || this.#hasMessage ? null : data.summary;
        break;
      case "message.sent":
        this.summary = null;
        this.#hasMessage = true;
        // Or an update that cannot be made would fail every later turn.
        if (this.#hasFailed) this.isPending = false;
        break;
      case "context.added":
        if (data.kind !== "briefing") this.summary = null;
        break;
      case "status.changed":
        if (data.status === "cancelled") this.isPending = false;
        if (data.status === "failed") this.#hasFailed = true;
        break;
      case "task.rewound":
      case "task.forked":
        // The cut can fall inside an update, which nobody has asked for again.
        this.isPending = false;
        this.summary = null;
        break;
      case "turn.finished":
        this.#hasConflicts = false;
        break;
    }
  }
}
