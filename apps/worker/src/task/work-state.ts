import {
  asInWorkspace,
  type Checkpoint,
  type EventData,
  ROOT_AGENT,
  type StartingPatch,
  type TaskEvent,
} from "@nightjar/protocol";
import type { BranchChange, Delivered, Footing } from "@nightjar/workspace";

export interface SavedCheckpoint extends Checkpoint {
  seq: number;
  footing: Footing;
}

/** The task's files and their delivery, folded from the events that no rewind has dropped. */
export class WorkState {
  requestedBase: string | null = null;
  /** The uncommitted changes that the task starts from, and the files that they turned out to change. */
  patch: StartingPatch | undefined;
  patchedPaths: string[] = [];
  /** Its commit, like the baseline, follows each update from the base branch. The settings stay pinned. */
  base: EventData<"base.pinned"> | null = null;
  /** Those that the task stood on before. Its earlier packs build on them. */
  readonly formerBaseCommits = new Set<string | null>();
  baseline: SavedCheckpoint | null = null;
  checkpoint: SavedCheckpoint | null = null;
  /** The latest checkpoint of each subagent's worktree. */
  readonly worktrees = new Map<string, Checkpoint>();
  /** The checkpoint that the present turn began with. Null in the first. */
  turnStart: SavedCheckpoint | null = null;
  #turn = 0;
  /** The present turn began as an update from the base, and no message has come since. */
  isUpdating = false;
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
  lostMerges: BranchChange[] = [];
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

  /** Until the baseline is taken there is none. */
  get footing(): Footing | undefined {
    return this.baseline?.footing;
  }

  /** The checkpoint is from before an update, as after a rewind. */
  get lacksBase(): boolean {
    return this.checkpoint?.footing.baseCommit !== this.footing?.baseCommit;
  }

  apply({ type, data, seq, turn, agentId }: TaskEvent): void {
    if (turn !== this.#turn) this.turnStart = this.checkpoint;
    this.#turn = turn;
    switch (type) {
      case "task.created":
        this.requestedBase = data.baseBranch;
        this.patch = data.patch;
        break;
      case "task.updated":
        if (data.baseBranch !== undefined) this.requestedBase = data.baseBranch;
        break;
      case "message.sent":
        if (this.#isHeld || this.isUpdating) this.request = null;
        this.#isHeld = false;
        this.isUpdating = false;
        this.request ??= data.text;
        this.unansweredSeq = seq;
        this.wasToldOfMarkers = false;
        this.timesWithheld = 0;
        break;
      case "update.requested":
        this.#isHeld = false;
        this.#endTurn();
        this.request = `Update from ${this.base?.baseBranch}`;
        this.isUpdating = true;
        this.wasToldOfMarkers = false;
        this.timesWithheld = 0;
        this.repoFailures = 0;
        break;
      case "base.updated":
        this.#moveBase(data);
        break;
      case "model.replied":
        if (agentId === ROOT_AGENT && data.readSeq >= (this.unansweredSeq ?? 0)) this.unansweredSeq = null;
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
          footing: data.footing ?? this.previousDelivery?.footing ?? this.footing,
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
        if (data.reason?.code === "refused") this.request = null;
        break;
      case "retry.requested":
        this.timesWithheld = 0;
        this.wasToldOfMarkers = false;
        this.deliveryFailures = 0;
        this.repoFailures = 0;
        break;
      case "checkpoint.saved":
        this.#noteCheckpoint(data, seq);
        if (data.isPatch) this.patchedPaths = data.files.map(({ path }) => path);
        break;
      case "subagent.started":
        if (data.worktree) this.worktrees.set(agentId, data.worktree);
        break;
      case "worktree.saved":
        this.worktrees.set(data.worktreeId, data);
        break;
      case "tool.finished":
        if (data.details?.kind === "edit") this.editedPaths.add(asInWorkspace(data.details.path));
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
          footing: this.footing,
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
        this.lostMerges = this.#lostBase();
        this.#endTurn();
        break;
      case "task.rewound":
      case "turn.finished":
        this.#endTurn();
        break;
    }
  }

  #noteCheckpoint(
    { tree, head, headBranch, leftOut, cause }: EventData<"checkpoint.saved">,
    seq: number,
  ): void {
    const first = { baseCommit: this.base?.baseCommit ?? null, baselineTree: tree };
    const footing = (cause === "merge" ? this.footing : this.checkpoint?.footing) ?? first;
    this.checkpoint = { seq, tree, head, headBranch, leftOut, footing };
    this.baseline ??= this.checkpoint;
    if (cause === "merge") this.lostMerges = [];
    this.isDelivered = false;
  }

  #moveBase({ isOnBranch, ...footing }: EventData<"base.updated">): void {
    const { base, baseline, previousDelivery } = this;
    if (!base || !baseline) return;
    this.formerBaseCommits.add(base.baseCommit);
    this.base = { ...base, baseCommit: footing.baseCommit };
    this.baseline = { ...baseline, tree: footing.baselineTree, head: footing.baseCommit, footing };
    // Its setup, hidden files, LFS content and submodules are all those of the old base.
    this.diskId = null;
    if (!isOnBranch) this.lostMerges.push({ from: baseline.tree, to: footing.baselineTree });
    else if (previousDelivery) this.previousDelivery = { ...previousDelivery, footing };
  }

  /** A fork has no branch to keep up with, but it does stand on its source's base. */
  #lostBase(): BranchChange[] {
    const { checkpoint, baseline } = this;
    return checkpoint && baseline && this.lacksBase
      ? [{ from: checkpoint.footing.baselineTree, to: baseline.tree }]
      : [];
  }

  #endTurn(): void {
    this.isUpdating = false;
    if (!this.#isHeld) this.request = null;
    this.isDelivered = false;
    this.turnHasCommit = false;
    this.turnDroppedChanges = false;
    this.deliveryFailures = 0;
  }
}
