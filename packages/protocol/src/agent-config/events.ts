import { z } from "zod";
import { ConfigItem } from "./items.ts";

/** None holds text for the model, which is logged where the model reads it. */
export const AGENT_CONFIG_EVENTS = {
  /** All that was found for the root agent's briefing. It replaces the one before. */
  "config.loaded": z.object({ items: z.array(ConfigItem) }),
  /** What an agent was given later, or a subagent at its start. */
  "config.added": z.object({
    items: z.array(ConfigItem),
    /** From a skill's `allowed-tools` and `disallowed-tools`. They hold until a person's next message. */
    rules: z.object({ allow: z.array(z.string()), deny: z.array(z.string()) }).optional(),
  }),
  /** The inline commands of the `/name` in a message are about to run. They are never run a second time. */
  "command.started": z.object({ command: z.string(), inline: z.array(z.string()) }),
} as const;
