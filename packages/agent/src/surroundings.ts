import type { Model } from "@nightjar/models";
import type { Policy } from "@nightjar/policy";
import type { LiveChunk, NewEvent, RequestedHost, TaskEvent } from "@nightjar/protocol";
import type { Destination, Egress, Sandbox } from "@nightjar/sandbox/contract";
import type { AddOn, AgentType } from "./add-on.ts";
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

/** The state and the ledger are always folded up to `lastSeq`. */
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

export interface Network extends Egress {
  /** Whether a connection would be refused for want of an approval. */
  needsApproval(destination: Destination): boolean;
  /** The destinations refused for want of an approval since this was last called. */
  takeRefusals(): Destination[];
  /** What was refused since this was last called and that nobody can approve, each with its reason. */
  takeBlocked(): string[];
  describe(destinations: Destination[]): Promise<RequestedHost[]>;
}

export interface Models {
  /** Null when the task's model is no longer saved. */
  primary: Model | null;
  fallback: Model | null;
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
  /** What the model is told about the repo, with the project's instructions cut to `maxChars`. */
  briefing(maxChars: number): Promise<string>;
  /** Nothing when no file has changed. Changes that cannot be stored are taken back, and `undone` says why. */
  checkpoint(callId: string): Promise<Entries & { undone?: string }>;
}
