import type { Checkpoint, EventData, TaskEvent } from "@nightjar/protocol";
import type { BranchChange, Delivered } from "@nightjar/workspace";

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
  /** What was kept out of the workspace when it was last filled. */
  hidden: EventData<"files.hidden"> = { files: [], count: 0 };
  /** The first message of the present turn, which titles its commit. */
  request: string | null = null;
  /** The request outlasts its turn, for a person who releases the held work. */
  #isHeld = false;
  previousDelivery: Delivered | null = null;
  /** The branch's tip at the last merge. */
  seenCommit: string | undefined;
  /** Merges that the checkpoint lacks. A rewind takes them out of the workspace, but not off the branch. */
  lostMerges: EventData<"branch.merged">[] = [];
  /** Every merge, those of a fork's source too. */
  readonly merges: BranchChange[] = [];
  /** The latest message, until the model has replied to it. */
  unansweredSeq: number | null = null;
  /** The agent has been sent back for conflict markers since the last message or merge. */
  wasToldOfMarkers = false;
  /** Deliveries that policy refused and handed back to the agent, since the last message, retry or delivery. */
  timesWithheld = 0;
  /** Nothing has happened since the last delivery that could change it. */
  isDelivered = false;
  turnHasCommit = false;
  /** A delivery in this turn left out changes to paths that a Read rule denies. */
  turnDroppedChanges = false;
  /** Changed by a file tool, and so judged by name. */
  readonly editedPaths = new Set<string>();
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
        if (this.#isHeld) this.request = null;
        this.#isHeld = false;
        this.request ??= data.text;
        this.unansweredSeq = seq;
        this.wasToldOfMarkers = false;
        this.timesWithheld = 0;
        break;
      case "model.replied":
        if (data.readSeq >= (this.unansweredSeq ?? 0)) this.unansweredSeq = null;
        break;
      case "context.added":
        if (data.kind === "markers") this.wasToldOfMarkers = true;
        if (data.kind === "merge") this.wasToldOfMarkers = false;
        if (data.kind === "withheld") this.timesWithheld += 1;
        break;
      case "branch.merged":
        this.previousDelivery = {
          tree: data.to,
          commit: this.previousDelivery?.commit ?? null,
          mergedCommit: data.commit,
        };
        this.seenCommit = data.commit;
        this.lostMerges.push(data);
        this.merges.push(data);
        break;
      case "base.pinned":
        this.base = data;
        break;
      case "files.hidden":
        this.hidden = data;
        break;
      case "sandbox.started":
        this.diskId = data.diskId;
        this.repoFailures = 0;
        break;
      case "status.changed":
        if (data.reason?.code === "repoUnreachable") this.repoFailures += 1;
        break;
      case "retry.requested":
        this.timesWithheld = 0;
        this.wasToldOfMarkers = false;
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
        if (data.cause === "merge") this.lostMerges = [];
        this.isDelivered = false;
        break;
      case "tool.finished":
        if (data.details?.kind === "edit") this.editedPaths.add(data.details.path);
        break;
      case "delivery.failed":
        this.deliveryFailures += 1;
        break;
      case "delivery.held":
        this.#isHeld = true;
        break;
      case "delivery.finished":
        this.#isHeld = false;
        this.previousDelivery = {
          tree: data.tree,
          commit: data.commit ?? this.previousDelivery?.commit ?? null,
        };
        this.isDelivered = true;
        this.timesWithheld = 0;
        this.turnDroppedChanges ||= data.leftOut !== undefined;
        this.turnHasCommit ||= data.commit !== null;
        this.deliveryFailures = 0;
        break;
      case "task.forked":
        this.diskId = null;
        this.previousDelivery = null;
        this.seenCommit = undefined;
        this.lostMerges = [];
        this.#endTurn();
        break;
      case "task.rewound":
      case "turn.finished":
        this.#endTurn();
        break;
    }
  }

  #endTurn(): void {
    if (!this.#isHeld) this.request = null;
    this.isDelivered = false;
    this.turnHasCommit = false;
    this.turnDroppedChanges = false;
    this.deliveryFailures = 0;
  }
}
