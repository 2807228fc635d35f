import { z } from "zod";
import { Seq } from "../primitives.ts";
import { ConfigItem } from "./items.ts";

export const AGENT_CONFIG_EVENTS = {
  /** All that was found for a briefing. It replaces the one before. */
  "config.loaded": z.object({ items: z.array(ConfigItem) }),
  /** What was loaded or skipped since. `text` joins the agent's conversation as a note from the service. */
  "config.added": z.object({
    items: z.array(ConfigItem),
    text: z.string().optional(),
    /** The message whose `/name` this answers. */
    messageSeq: Seq.optional(),
    /** A skill's `allowed-tools`, which hold until a person's next message. */
    allow: z.array(z.string()).optional(),
  }),
  /** The inline commands of the `/name` in a message are about to run. They are never run a second time. */
  "command.started": z.object({ messageSeq: Seq, commands: z.array(z.string()) }),
} as const;
