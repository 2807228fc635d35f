import type { HookPoint } from "../hook-answers.ts";
import { EXTENSION_LIMITS } from "./entries.ts";

/** All that an agent can have, beside those of MCP servers. */
export const TOOL_NAMES: readonly string[] = `Agent AskUserQuestion Bash BashOutput CallTool Edit ExitPlanMode
  Glob Grep KillShell Memory Read Skill TodoWrite ToolSearch WebFetch WebSearch Write`.split(/\s+/);

/** Task is the older name of Agent. */
const MATCHED_TOOLS = [...TOOL_NAMES, "Task"];
const TOOL_EVENTS: HookPoint[] = ["PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"];
const OCCASIONS: Partial<Record<HookPoint, string[]>> = {
  SessionStart: ["startup", "resume", "compact", "fork"],
  PreCompact: ["manual", "auto"],
  SessionEnd: ["other"],
};
/** `Bash(.*)` is left out, since it does match Bash. */
const RULE = new RegExp(
  String.raw`(?:^|[|,] *)((?:${MATCHED_TOOLS.join("|")})\((?!\.\*\)).*?\)) *(?:[|,]|$)`,
);

/** Null for a matcher that is a regular expression. */
export function namesInMatcher(matcher: string): string[] | null {
  if (!/^[\w\s,|-]*$/.test(matcher)) return null;
  return matcher.split(/[\s,|]+/).filter((name) => name !== "");
}

export function matcherProblem(matcher: string): string | null {
  if (matcher.length > EXTENSION_LIMITS.matcherChars)
    return `is longer than ${EXTENSION_LIMITS.matcherChars} characters`;
  if (matcher === "*" || namesInMatcher(matcher)) return null;
  try {
    new RegExp(matcher);
    return null;
  } catch {
    return "is neither a list of names nor a regular expression";
  }
}

/** A permission rule passes for a regular expression, and then matches nothing. */
export function ruleInMatcher(matcher: string): string | null {
  const rule = RULE.exec(matcher)?.[1];
  if (!rule) return null;
  return `sees only a tool's name, so ${rule} never matches: write ${rule.replace(/\(.*/, "")}, and let the hook check the input`;
}

function whyNoTool(name: string): string[] {
  if (MATCHED_TOOLS.includes(name) || /^mcp__.+__./.test(name)) return [];
  const meant = name.startsWith("mcp__")
    ? `${name.replace(/_+$/, "")}__.*`
    : TOOL_NAMES.find((tool) => tool.toLowerCase() === name.toLowerCase());
  return [`In its matcher, ${name} names no tool${meant ? `: write ${meant}` : ""}.`];
}

/** The parts of a matcher that can never match, a sentence each. */
export function matcherWarnings(event: HookPoint, matcher: string): string[] {
  const names = namesInMatcher(matcher) ?? [];
  if (TOOL_EVENTS.includes(event)) {
    const rule = ruleInMatcher(matcher);
    return rule ? [`Its matcher ${rule}.`] : names.flatMap(whyNoTool);
  }
  const occasions = OCCASIONS[event];
  return names
    .filter((name) => occasions?.includes(name) === false)
    .map((name) => `In its matcher, ${name} never matches: ${event} has ${occasions?.join(", ")}.`);
}
