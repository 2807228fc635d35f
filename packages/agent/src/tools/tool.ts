import type { Action, Policy } from "@nightjar/policy";
import type { NewEvent, Question, ToolDefinition, ToolDetails, ToolPreview } from "@nightjar/protocol";
import type { Destination, Egress, Sandbox } from "@nightjar/sandbox/contract";

export interface ToolContext {
  sandbox: Sandbox;
  egress: Egress;
  /** The top of the agent's files, when that is not the workspace. */
  root?: string;
  /** The shell's folder, against which relative paths are resolved too. */
  cwd: string;
  /** The paths in the `read` and `edit` details of earlier results. */
  knownFiles: ReadonlySet<string>;
  /** The secrets that commands get. */
  variables?: Record<string, string>;
  mayRead(path: string): boolean;
  isHostDenied(destination: Destination): boolean;
  timeouts: Policy["timeouts"];
  /** Hides the repo's secrets. For a text that is about to be cut, which could leave half of one. */
  mask(text: string): string;
  signal: AbortSignal;
}

export interface ToolResult {
  isError: boolean;
  /** What the model reads. Bounded, and never blank. */
  text: string;
  image?: { mediaType: string; bytes: Uint8Array };
  details?: ToolDetails;
  /** Logged together with the result. */
  events?: NewEvent[];
}

export interface RunOptions {
  onOutput(text: string): void;
  /** A person's answers, for a call that has `questions`. */
  answers?: Record<string, string>;
}

/** Work for a subagent. */
export interface Assignment {
  type: string;
  description: string;
  prompt: string;
  model?: string;
  isolation?: "worktree";
}

/** A call that is ready to be judged. Making one changes nothing, and tells the model nothing. */
export interface PreparedCall {
  action: Action;
  /** Exactly what `run` would do. A call that cannot work gives its error instead, so nobody is asked in vain. */
  preview(): Promise<ToolPreview | ToolResult>;
  /** Set when a person has to answer before the call runs. */
  questions?: Question[];
  /** Set when a person has to approve this plan before the call runs. */
  plan?: string;
  /** A host that it needs, which is asked for as a fetch's is. */
  destination?: Destination;
  /** Set when a subagent does the work. Unless `run` fails, the call's result is that subagent's summary. */
  assignment?: Assignment;
  run(options: RunOptions): Promise<ToolResult>;
}

/** Expected failures are results. Only a lost sandbox rejects. */
export interface Tool {
  definition: ToolDefinition;
  /** Whether a call can change the workspace, so that a checkpoint follows it. */
  changesFiles: boolean;
  /** Parses the model's JSON text. Input that is not valid gives an error result. */
  prepare(input: string, context: ToolContext): Promise<PreparedCall | ToolResult>;
}
