import type { Checkpoint, EventData, TaskEvent } from "@nightjar/protocol";

export interface SavedCheckpoint extends Checkpoint {
  seq: number;
}

/** The task's files and their delivery, folded from the events that no rewind has dropped. */
export class WorkState {
  requestedBase: string | null = null;
  base: EventData<"base.pinned"> | null = null;
  baseline: SavedCheckpoint | null = null;
  checkpoint: SavedCheckpoint | null = null;
  diskId: string | null = null;
  /** The first message of the present turn, which titles its commit. */
  request: string | null = null;
  previousDelivery: { tree: string; commit: string | null } | null = null;
  /** Nothing has happened since the last delivery that could change it. */
  isDelivered = false;
  turnHasCommit = false;
  deliveryFailures = 0;
  /** Attempts in a row that could not reach the repo. */
  repoFailures = 0;

  apply({ type, data, seq }: TaskEvent): void {
    switch (type) {
      case "task.created":
      case "task.updated":
        if (data.baseBranch !== undefined) this.requestedBase = data.baseBranch;
        break;
      case "message.sent":
        this.request ??= data.text;
        break;
      case "base.pinned":
        this.base = data;
        break;
      case "sandbox.started":
        this.diskId = data.diskId;
        this.repoFailures = 0;
        break;
      case "status.changed":
        if (data.reason?.code === "repoUnreachable") this.repoFailures += 1;
        break;
      case "retry.requested":
        this.deliveryFailures = 0;
        this.repoFailures = 0;
        break;
      case "checkpoint.saved":
        this.checkpoint = {
          seq,
          tree: data.tree,
          head: data.head,
          headBranch: data.headBranch,
          leftOut: data.leftOut,
        };
        this.baseline ??= this.checkpoint;
        this.isDelivered = false;
        break;
      case "delivery.failed":
        this.deliveryFailures += 1;
        break;
      case "delivery.finished":
        this.previousDelivery = {
          tree: data.tree,
          commit: data.commit ?? this.previousDelivery?.commit ?? null,
        };
        this.isDelivered = true;
        this.turnHasCommit ||= data.commit !== null;
        this.deliveryFailures = 0;
        break;
      case "task.forked":
        this.diskId = null;
        this.previousDelivery = null;
        this.#endTurn();
        break;
      case "task.rewound":
      case "turn.finished":
        this.#endTurn();
        break;
    }
  }

  #endTurn(): void {
    this.request = null;
    this.isDelivered = false;
    this.turnHasCommit = false;
    this.deliveryFailures = 0;
  }
}
