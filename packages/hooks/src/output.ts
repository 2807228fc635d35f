import type { HookEffect, HookPoint } from "@nightjar/protocol";
import { z } from "zod";
import { isAfterCall } from "./hook.ts";

const Text = z.string().nullish();
const Input = z.record(z.string(), z.unknown()).nullish();

const Specific = z.object({
  hookEventName: Text,
  additionalContext: Text,
  permissionDecision: z.enum(["allow", "ask", "deny", "defer"]).nullish(),
  permissionDecisionReason: Text,
  updatedInput: Input,
  decision: z
    .object({
      behavior: z.enum(["allow", "deny"]),
      updatedInput: Input,
      message: Text,
      interrupt: z.boolean().nullish(),
    })
    .nullish(),
  updatedToolOutput: z.unknown().optional(),
  updatedMCPToolOutput: z.unknown().optional(),
});

const Output = z.object({
  continue: z.boolean().nullish(),
  stopReason: Text,
  systemMessage: Text,
  decision: z.enum(["approve", "allow", "block", "deny"]).nullish(),
  reason: Text,
  hookSpecificOutput: Specific.nullish(),
});
type Output = z.infer<typeof Output>;

export const STOPPED = "A hook stopped the agent.";
const REMOVED = "A hook removed the result.";

/** A hook may give back a result in the shape in which it got it. */
const ResultText = z.union([
  z.string(),
  z.object({ stdout: z.string(), stderr: Text }).transform(({ stdout, stderr }) => stdout + (stderr ?? "")),
  z.object({ output: z.string() }).transform(({ output }) => output),
  z.array(z.object({ text: z.string() })).transform((blocks) => blocks.map(({ text }) => text).join("\n")),
  z.unknown().transform((value) => JSON.stringify(value)),
]);

function jsonOf(input: object | null | undefined): string | undefined {
  return input ? JSON.stringify(input) : undefined;
}

function decisionIn(event: HookPoint, { decision, reason, hookSpecificOutput: own }: Output): HookEffect {
  const isBlock = decision === "block" || decision === "deny";
  if (event === "PreToolUse") {
    const given = own?.permissionDecision ?? (decision ? (isBlock ? "deny" : "allow") : undefined);
    return {
      decision: given === "defer" ? "ask" : given,
      reason: own?.permissionDecisionReason ?? reason ?? undefined,
      input: jsonOf(own?.updatedInput),
    };
  }
  if (event === "PermissionRequest" && own?.decision) {
    const { behavior, updatedInput, message, interrupt } = own.decision;
    if (behavior === "allow") return { decision: "allow", input: jsonOf(updatedInput) };
    return {
      decision: "deny",
      reason: message ?? undefined,
      stop: interrupt ? message || STOPPED : undefined,
    };
  }
  return isBlock ? { decision: "deny", reason: reason ?? undefined } : {};
}

/** What a hook's JSON asks for, or why that cannot be told. */
export function readOutput(event: HookPoint, json: unknown): HookEffect | string {
  const parsed = Output.safeParse(json);
  if (!parsed.success) return `Its JSON cannot be read.\n${z.prettifyError(parsed.error)}`;
  const { continue: goesOn, stopReason, systemMessage, hookSpecificOutput: own } = parsed.data;
  if (own?.hookEventName && own.hookEventName !== event)
    return `Its hookEventName is ${own.hookEventName}, and the event is ${event}.`;
  const output = isAfterCall(event) ? (own?.updatedToolOutput ?? own?.updatedMCPToolOutput) : null;
  return {
    ...decisionIn(event, parsed.data),
    ...(goesOn === false && { stop: stopReason || STOPPED }),
    ...(output !== null && output !== undefined && { output: ResultText.parse(output).trim() || REMOVED }),
    text: own?.additionalContext || undefined,
    message: systemMessage || undefined,
  };
}
