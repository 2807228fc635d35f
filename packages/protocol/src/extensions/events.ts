import { z } from "zod";
import { Usage } from "../conversation.ts";
import { HookPoint, HookVerdict } from "../hook-answers.ts";
import { HookKind } from "./hooks.ts";
import { McpTransport } from "./mcp.ts";

/** What one hook asked for, less what its source may not ask for. */
export const HookEffect = HookVerdict.extend({
  /** Replaces a call's result. */
  output: z.string().optional(),
  /** More context for the model. */
  text: z.string().optional(),
  /** For people. */
  message: z.string().optional(),
});
export type HookEffect = z.infer<typeof HookEffect>;

/** `blocked` is an answer, such as exit code 2. The last three are failures. */
export const HookOutcome = z.enum(["ok", "blocked", "failed", "timedOut", "interrupted"]);
export type HookOutcome = z.infer<typeof HookOutcome>;

const HookRun = z.object({
  /** Names one hook on one occasion, so that a resumed task knows what has run. */
  key: z.string(),
  event: HookPoint,
  kind: HookKind,
  label: z.string(),
  /** The file that holds it. Null for an admin's. */
  file: z.string().nullable(),
  callId: z.string().optional(),
});

export const EXTENSION_EVENTS = {
  "hook.started": HookRun.extend({ statusMessage: z.string().optional() }),
  /** A prompt hook's model call. */
  "hook.prompted": z.object({ key: z.string(), model: z.string(), usage: Usage }),
  /** `output` is what it printed or answered, or why it failed. */
  "hook.finished": HookRun.extend({
    outcome: HookOutcome,
    exitCode: z.int().optional(),
    output: z.string(),
    effect: HookEffect,
    durationMs: z.number(),
  }),
  "mcp.connected": z.object({
    server: z.string(),
    transport: McpTransport,
    tools: z.int(),
    warnings: z.array(z.string()),
    durationMs: z.number(),
  }),
  /** It could not be reached, or it hung or died. Its next use starts it again. */
  "mcp.failed": z.object({ server: z.string(), transport: McpTransport, message: z.string() }),
} as const;
