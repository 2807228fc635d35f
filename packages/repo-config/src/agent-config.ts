import type { ConfigItem, HookEntry, McpServerEntry, Mode } from "@nightjar/protocol";
import type { Scope } from "./scope.ts";

export interface Instruction {
  kind: "instructions" | "rule";
  source: string;
  text: string;
  /** Null for what loads at the start. */
  scope: Scope | null;
}

/** A command is a skill that is one file. */
export interface Skill {
  kind: "skill" | "command";
  name: string;
  /** A path in the repo, or `plugin:path`. */
  source: string;
  description: string;
  argumentHint: string | null;
  argumentNames: string[];
  body: string;
  /** In the sandbox. */
  folder: string;
  /** When the model is told of it. Null for at the start. */
  scope: Scope | null;
  forModel: boolean;
  forPeople: boolean;
  /** Permission rules. Empty unless the repo is trusted. */
  allowedTools: string[];
  disallowedTools: string[];
  /** The type of subagent that carries it out. */
  agent: string | null;
}

export interface AgentDefinition {
  name: string;
  source: string;
  description: string;
  prompt: string;
  /** Without them it has all that its parent has. */
  tools?: string[];
  disallowedTools?: string[];
  model?: string;
  permissionMode?: Mode;
  maxTurns?: number;
  isolation?: "worktree";
  /** Those whose bodies it starts with. */
  skills: string[];
}

/** What a repo's files and its enabled plugins supply. */
export interface AgentConfig {
  instructions: Instruction[];
  skills: Skill[];
  agents: AgentDefinition[];
  hooks: HookEntry[];
  mcpServers: McpServerEntry[];
  /** In the sandbox: plugins' folders of programs. */
  programFolders: string[];
  hasMemory: boolean;
  runsInlineCommands: boolean;
  /** Each of the above, and all that was skipped. Their tokens are counted as they reach the model. */
  items: ConfigItem[];
}
