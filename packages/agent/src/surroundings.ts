import type { Model } from "@nightjar/models";
import type { Policy } from "@nightjar/policy";
import type { Checkpoint, LiveChunk, NewEvent, RequestedHost, TaskEvent } from "@nightjar/protocol";
import type { Destination, Egress, Sandbox } from "@nightjar/sandbox/contract";
import type { AddOn, AgentType } from "./add-on.ts";
import type { Pause } from "./pause.ts";
import type { AgentState } from "./state/agent-state.ts";
import type { Ledger } from "./state/ledger.ts";
import type { Tool } from "./tools/tool.ts";

export interface StoredBlob {
  id: string;
  bytes: Uint8Array;
}

/** Events, and the bytes that they name. They become durable together. */
export interface Entries {
  events: NewEvent[];
  blobs: StoredBlob[];
}

export interface LiveStream extends Disposable {
  write(text: string): void;
}

/** One agent's view of its task's log. The state and the ledger are always folded up to `lastSeq`. */
export interface AgentLog {
  readonly taskId: string;
  readonly agentId: string;
  readonly lastSeq: number;
  /** Those of every agent that no rewind has dropped. */
  readonly events: readonly TaskEvent[];
  readonly state: AgentState;
  readonly ledger: Ledger;
  append(events: NewEvent[], blobs?: StoredBlob[]): Promise<void>;
  readBlob(id: string): Promise<Uint8Array>;
  /** Hides the repo's secrets. `append` does so too, but cannot know the half of one that a cut has left. */
  mask(text: string): string;
  /** The secret whose placeholder a text holds. */
  maskedIn(text: string): string | undefined;
  stream(channel: LiveChunk["channel"], callId?: string): LiveStream;
}

export interface Refusals {
  /** For want of an approval. */
  refused: Destination[];
  /** Those that nobody can approve, each with its reason. */
  blocked: string[];
}

export interface RefusalWatch extends Disposable {
  seen(): Refusals;
}

export interface Network extends Egress {
  /** Whether a connection would be refused for want of an approval. */
  needsApproval(destination: Destination): boolean;
  /** From now on. Agents share a sandbox, so it also sees what another's command is refused meanwhile. */
  watch(): RefusalWatch;
  describe(destinations: Destination[]): Promise<RequestedHost[]>;
}

export interface Models {
  /** Null when the task's model is no longer saved. */
  primary: Model | null;
  fallback: Model | null;
}

/** A worktree's merge. The lists are in words, and empty when there is nothing to list. */
export interface Merged extends Entries {
  changed: string;
  marked: string;
  replaced: string;
  withheld: string;
  conflicts: string[];
  /** Once the entries are in the log: brings the sandbox's files up to them. */
  takeEffect(): Promise<void>;
}

/** All that the agent can reach. The worker provides it. */
export interface Surroundings {
  log: AgentLog;
  /** Null for the root agent. */
  subagent: Pick<AgentType, "name" | "skipsInstructions"> | null;
  /** Where the agent's files are: the workspace, or a worktree of its own. */
  root: string;
  tools: readonly Tool[];
  addOns: readonly AddOn[];
  /** False for a tool that the policy or the agent's type keeps from it. */
  offers(tool: string): boolean;
  models: Models;
  /** Judges in `auto`. Null when it is no longer saved. */
  classifier: Model | null;
  policy: Policy;
  sandbox: Sandbox;
  network: Network;
  /** The secrets that commands get. */
  variables: Record<string, string>;
  /** Aborts on a cancel, a shutdown or a lost lease. */
  signal: AbortSignal;
  /** What the model is told about the repo. */
  briefing(): Promise<string>;
  /** Nothing when no file has changed. Changes that cannot be stored are taken back, and `undone` says why. */
  checkpoint(callId: string, durationMs: number): Promise<Entries & { undone?: string }>;
  /** One agent at a time. Each checkpoint builds on the last, so it is taken and logged within one turn. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result>;
  /** The latest checkpoint of the agent's files. */
  filesNow(): Checkpoint;
  /** Merges a subagent's worktree into this agent's files. */
  mergeWorktree(subagent: AgentState, callId: string): Promise<Merged>;
  /** The name of a saved model that the task's team may use, by its name, its id or its family. */
  findModel(named: string): string | undefined;
  /** Asked before a model call that is no step, such as the classifier's. Null lets it go ahead. */
  heldBack(): Promise<Pause | null>;
}
