import { posix } from "node:path";
import type { CallFacts, HookOccasion, Surroundings, ToolResult } from "@nightjar/agent";
import { transcriptPath } from "./transcript.ts";

export function callOf(occasion: HookOccasion): CallFacts | undefined {
  return "call" in occasion ? occasion.call : undefined;
}

/** What a matcher is held against. Null for an event that has nothing of the kind. */
export function subjectOf(occasion: HookOccasion, { subagent }: Surroundings): string | null {
  switch (occasion.point) {
    case "SessionStart":
      return occasion.source;
    case "PreCompact":
      return occasion.trigger;
    case "SessionEnd":
      return occasion.reason;
    case "SubagentStart":
    case "SubagentStop":
      return subagent?.name ?? "";
    default:
      return callOf(occasion)?.name ?? null;
  }
}

function responseOf({ name, action }: CallFacts, { text, details }: ToolResult): unknown {
  if (name.startsWith("mcp__")) return [{ type: "text", text }];
  if (action.kind === "shell") return { stdout: text, stderr: "", interrupted: false };
  return details?.kind === "edit"
    ? { filePath: details.path, success: true, output: text }
    : { output: text };
}

function callFields({ name, action }: CallFacts, cwd: string, rewritten?: string): object {
  const input = rewritten === undefined ? action.input : JSON.parse(rewritten);
  if (typeof input?.file_path !== "string" || !("path" in action))
    return { tool_name: name, tool_input: input ?? {} };
  const path = rewritten === undefined ? action.path : posix.resolve(cwd, input.file_path);
  return { tool_name: name, tool_input: { ...input, file_path: path } };
}

function suggestionOf(rule: string): object {
  const [, toolName = rule, ruleContent] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
  return { type: "addRules", behavior: "allow", destination: "session", rules: [{ toolName, ruleContent }] };
}

function eventFields(occasion: HookOccasion, { log }: Surroundings): object {
  switch (occasion.point) {
    case "SessionStart":
      return { source: occasion.source };
    case "UserPromptSubmit":
      return { prompt: occasion.prompt };
    case "PreToolUse":
      return { tool_use_id: occasion.call.callId };
    case "PermissionRequest":
      return { permission_suggestions: occasion.suggestedRules.map(suggestionOf) };
    case "PostToolUse":
    case "PostToolUseFailure": {
      const { point, call, result, outcome, durationMs } = occasion;
      const own =
        point === "PostToolUse"
          ? { tool_response: responseOf(call, result) }
          : { error: result.text, is_interrupt: outcome === "interrupted" || outcome === "cancelled" };
      return { tool_use_id: call.callId, ...own, duration_ms: durationMs };
    }
    case "Stop":
    case "SubagentStop":
      return {
        stop_hook_active: occasion.wasSentBack,
        last_assistant_message: occasion.lastMessage,
        ...(occasion.point === "SubagentStop" && { agent_transcript_path: transcriptPath(log.agentId) }),
      };
    case "SubagentStart":
      return {};
    case "PreCompact":
      return { trigger: occasion.trigger, custom_instructions: "" };
    case "SessionEnd":
      return { reason: occasion.reason };
  }
}

/** The JSON that a hook gets. `rewritten` is the call's input as earlier hooks have left it. */
export function inputFor(occasion: HookOccasion, around: Surroundings, rewritten?: string): string {
  const { log, subagent, policy } = around;
  const { options } = log.state;
  const call = callOf(occasion);
  const cwd = call?.isInline ? around.root : log.state.cwd;
  const input = {
    session_id: log.taskId,
    transcript_path: transcriptPath(log.agentId),
    cwd,
    hook_event_name: occasion.point,
    permission_mode: policy.modeInForce(options.mode),
    prompt_id: `${log.taskId}-${log.events.at(-1)?.turn}`,
    ...(subagent && { agent_id: log.agentId, agent_type: subagent.name }),
    ...(call && callFields(call, cwd, rewritten)),
    ...eventFields(occasion, around),
  };
  return JSON.stringify(input, (_key, value) => (typeof value === "string" ? log.mask(value) : value));
}
