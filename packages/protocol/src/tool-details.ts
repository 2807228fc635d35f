import { z } from "zod";
import { RequestedHost } from "./requested-hosts.ts";

export const Todo = z.object({
  content: z.string(),
  status: z.enum(["pending", "in_progress", "completed"]),
  activeForm: z.string().optional(),
});
export type Todo = z.infer<typeof Todo>;

export const Question = z.object({
  question: z.string(),
  header: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string() })),
  multiSelect: z.boolean(),
});
export type Question = z.infer<typeof Question>;

/** What people and the loop need from a call, beside the text that the model reads. Paths are absolute. */
export const ToolDetails = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("read"), path: z.string() }),
  z.object({ kind: z.literal("edit"), path: z.string(), diff: z.string() }),
  z.object({
    kind: z.literal("shell"),
    exitCode: z.int().nullable(),
    timedOut: z.boolean(),
    /** Where the next command starts. */
    cwd: z.string(),
    /** In `auto`: the hosts that the failed command was refused, which the classifier judges next. */
    wanted: z.object({ hosts: z.array(RequestedHost), neededBy: z.string() }).optional(),
  }),
  z.object({ kind: z.literal("background"), processId: z.string(), running: z.boolean() }),
  /** `conflicts` are those of its worktree's merge, from the top of the repo. */
  z.object({ kind: z.literal("subagent"), agentId: z.string(), conflicts: z.array(z.string()).readonly() }),
  z.object({ kind: z.literal("todos"), todos: z.array(Todo) }),
]);
export type ToolDetails = z.infer<typeof ToolDetails>;

/** Exactly what a person is asked to approve. */
export const ToolPreview = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("command"), command: z.string(), cwd: z.string() }),
  z.object({ kind: z.literal("diff"), path: z.string(), diff: z.string() }),
  z.object({ kind: z.literal("text"), text: z.string() }),
]);
export type ToolPreview = z.infer<typeof ToolPreview>;

export const ToolOutcome = z.enum(["ok", "error", "denied", "interrupted", "cancelled"]);
export type ToolOutcome = z.infer<typeof ToolOutcome>;

/** Characters that draw nothing, pass for a space, or reorder their neighbours. Tab and newline are honest. */
export const HIDDEN_CHARACTER =
  /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
