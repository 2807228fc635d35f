import type { Action, PolicyLayer } from "@nightjar/policy";
import type { HookPoint, HookVerdict, Mode, NewEvent, ToolOutcome } from "@nightjar/protocol";
import type { Pause } from "./pause.ts";
import type { AgentLog, Surroundings } from "./surroundings.ts";
import type { Tool, ToolResult } from "./tools/tool.ts";

/** A kind of subagent. */
export interface AgentType {
  name: string;
  /** When to use it. Its parent reads this. */
  description: string;
  /** Its system prompt. */
  prompt: string;
  /** Names, or `mcp__server`. Without them it has all that its parent has. */
  tools?: string[];
  disallowedTools?: string[];
  /** A saved model's name or id, or a family such as `haiku`. Without one it has its parent's. */
  model?: string;
  /** Only `plan` counts, which lets it read and no more. */
  permissionMode?: Mode;
  maxTurns?: number;
  isolation?: "worktree";
  /** It starts without the project's instructions. */
  skipsInstructions?: boolean;
}

/** Text for the model, and events that become durable together with it. */
export interface Addition {
  text?: string;
  events?: NewEvent[];
}

/** By its real name, and with the input as hooks have left it. */
export interface CallFacts {
  callId: string;
  name: string;
  action: Action;
  /** A command in a skill's text, of which only admins' hooks hear. */
  isInline?: boolean;
}

export type HookOccasion =
  | { point: "SessionStart"; source: "startup" | "resume" | "compact" | "fork" }
  | { point: "UserPromptSubmit"; prompt: string }
  | { point: "PreToolUse"; call: CallFacts }
  | { point: "PermissionRequest"; call: CallFacts; suggestedRules: string[] }
  | {
      point: "PostToolUse" | "PostToolUseFailure";
      call: CallFacts;
      result: ToolResult;
      outcome: ToolOutcome;
      durationMs: number;
    }
  | { point: "Stop" | "SubagentStop"; lastMessage: string; wasSentBack: boolean }
  | { point: "SubagentStart" }
  | { point: "PreCompact"; trigger: "manual" | "auto" }
  | { point: "SessionEnd"; reason: "other" };

/** Its `text` is more context for the model. */
export interface HookAnswer extends HookVerdict, Addition {
  /** After a call: what the model reads in place of the result. */
  output?: string;
  /** A hook cannot run yet. All of them are asked again after the wait, but for those that follow a call. */
  pause?: Pause;
}

export interface Hooks {
  /** False spares the point all work, such as starting a sandbox. True need not mean that a matcher fits. */
  listensTo(point: HookPoint, log: AgentLog): Promise<boolean>;
  /** Null when no hook matched. Only a lost sandbox rejects. */
  run(occasion: HookOccasion, around: Surroundings): Promise<HookAnswer | null>;
}

/** What a repo's configuration adds to the loop. Each part is asked often, for every agent, and so has to be cheap. */
export interface AddOn {
  /** Frozen when an agent starts, and looked up again for each call. */
  tools?(around: Surroundings): Promise<Tool[]>;
  /** A tool that is in no request, and is called through `callTool`. */
  deferredTool?(name: string, around: Surroundings): Promise<Tool | undefined>;
  /** Later ones replace earlier and built-in ones of the same name. */
  agentTypes?(): Promise<AgentType[]>;
  /** Joins the briefing, at an agent's start and after each compaction. */
  briefing?(around: Surroundings, maxChars: number): Promise<Addition | null>;
  /** For a person's message that the model has not read yet. `text` replaces it, and `refused` drops it. */
  message?(text: string, around: Surroundings): Promise<(Addition & { refused?: string }) | null>;
  /** After a call has run. `text` follows its result. */
  afterCall?(call: CallFacts, result: ToolResult, around: Surroundings): Promise<Addition | null>;
  /** Further layers of one agent's policy. */
  layers?(log: AgentLog): PolicyLayer[];
  /** For the agent's commands, on top of `around.variables`. */
  variables?(around: Surroundings): Promise<Record<string, string>>;
  hooks?: Hooks;
  /** At the end of the lease. */
  close?(): Promise<void>;
}
