import type { ConfigItem } from "@nightjar/protocol";

export interface PluginPlace {
  name: string;
  /** In the sandbox: `CLAUDE_PLUGIN_ROOT` and `CLAUDE_PLUGIN_DATA`. */
  root: string;
  dataDir: string;
}

export interface Sourced {
  /** A path in the repo, or `plugin:path`. */
  source: string;
  plugin: PluginPlace | null;
}

export interface Instruction {
  kind: "instructions" | "rule";
  source: string;
  text: string;
  /** Globs from the repo's top. It loads once a matching file is touched, or with null at the start. */
  paths: string[] | null;
  /** The file whose `@path` brought it in. */
  importedBy: string | null;
}

/** A command is a skill that is one file. */
export interface Skill extends Sourced {
  kind: "skill" | "command";
  name: string;
  description: string;
  argumentHint: string | null;
  argumentNames: string[];
  body: string;
  /** In the sandbox: `CLAUDE_SKILL_DIR`. */
  folder: string;
  /** As for instructions: when the model is told of it. */
  paths: string[] | null;
  forModel: boolean;
  forPeople: boolean;
  /** Empty unless the repo is trusted. */
  allowedTools: string[];
  /** The type of subagent that is to carry it out. */
  agent: string | null;
}

export interface AgentDefinition extends Sourced {
  /** `plugin:name` for a plugin's. */
  name: string;
  description: string;
  prompt: string;
  /** Names or rules as written, such as `Read`, `Bash(git *)` or `mcp__db`. Null inherits all. */
  tools: string[] | null;
  disallowedTools: string[];
  /** As written, such as `haiku`. Null inherits. */
  model: string | null;
  permissionMode: string | null;
  /** The skills whose bodies it starts with. */
  skills: string[];
  maxTurns: number | null;
  isolation: "worktree" | null;
}

export interface HookSource extends Sourced {
  /** The value of a `hooks` key, unchecked: matcher groups by event name. */
  hooks: unknown;
}

export interface McpSource extends Sourced {
  /** As in `mcp__NAME__tool`, so `plugin_PLUGIN_SERVER` for a plugin's. No two have the same. */
  name: string;
  /** One server's entry, unchecked and with no variable expanded. */
  entry: unknown;
}

/** What a repo's files and its enabled plugins supply. */
export interface AgentConfig {
  instructions: Instruction[];
  skills: Skill[];
  agents: AgentDefinition[];
  /** Empty under `disableAllHooks`. */
  hooks: HookSource[];
  /** Without those in `disabledMcpjsonServers`. */
  mcpServers: McpSource[];
  /** False under `autoMemoryEnabled: false`. */
  hasMemory: boolean;
  /** False under `disableSkillShellExecution`. */
  runsInlineCommands: boolean;
  /** Each of the above, and all that was skipped. Their tokens are counted when a briefing is written. */
  items: ConfigItem[];
}
