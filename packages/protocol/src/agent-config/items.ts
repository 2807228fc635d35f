import { z } from "zod";
import { GitObjectId } from "../primitives.ts";

export const ConfigKind = z.enum([
  "instructions",
  "rule",
  "memory",
  "skill",
  "command",
  "agent",
  "hooks",
  "mcp",
  "plugin",
  "settings",
  "other",
]);
export type ConfigKind = z.infer<typeof ConfigKind>;

/** One thing that a repo, its team or a plugin supplies, and what became of it. */
export const ConfigItem = z.object({
  kind: ConfigKind,
  name: z.string(),
  /** A path in the repo, `plugin:path` for a plugin's file, or null for what is kept in Nightjar. */
  source: z.string().nullable(),
  /** What is `onDemand` reaches the model when it is used, or when a path that it covers is touched. */
  status: z.enum(["loaded", "onDemand", "skipped"]),
  /** An estimate of what it put into the model's context. */
  tokens: z.int(),
  /** Why it was skipped, when it loads, or which part of it was left out. A sentence each. */
  notes: z.array(z.string()),
});
export type ConfigItem = z.infer<typeof ConfigItem>;

export const SlashCommand = z.object({
  name: z.string(),
  description: z.string(),
  argumentHint: z.string().nullable(),
});
export type SlashCommand = z.infer<typeof SlashCommand>;

/** What a task would find that started now. Nothing has reached a model, so no item has tokens. */
export const FoundConfig = z.object({
  commit: GitObjectId.nullable(),
  items: z.array(ConfigItem),
  commands: z.array(SlashCommand),
});
export type FoundConfig = z.infer<typeof FoundConfig>;
