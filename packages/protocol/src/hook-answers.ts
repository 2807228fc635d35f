import { z } from "zod";
import { Seq } from "./primitives.ts";

/** The points of the loop at which hooks are asked. */
export const HookPoint = z.enum([
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
  "SessionEnd",
]);
export type HookPoint = z.infer<typeof HookPoint>;

/** What all the hooks of one point came to, together. */
export const HookVerdict = z.object({
  /** `deny` is a block at any point. The others count only before a call. */
  decision: z.enum(["allow", "ask", "deny"]).optional(),
  reason: z.string().optional(),
  /** JSON text that replaces the call's whole input, which is then judged again. */
  input: z.string().optional(),
  /** Ends the agent's work, with this as its summary. */
  stop: z.string().optional(),
});
export type HookVerdict = z.infer<typeof HookVerdict>;

export const HOOK_ANSWER_EVENTS = {
  /** By this a resumed task knows that it has asked, and what was said. */
  "hooks.answered": HookVerdict.extend({ point: HookPoint, callId: z.string().optional() }),
  /** The model reads `text` in place of the message at `messageSeq`. One that is `refused`, and why, it never reads. */
  "message.prepared": z.object({
    messageSeq: Seq,
    text: z.string().optional(),
    refused: z.string().optional(),
  }),
} as const;
