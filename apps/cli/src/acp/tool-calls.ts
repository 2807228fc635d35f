import type { ToolCall, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { clipped, type EventData, fieldsOfCall, ROOT_AGENT } from "@nightjar/protocol";
import { spelledOut } from "../terminal.ts";
import { change, output } from "./content.ts";
import { localPath, pathInRepo } from "./paths.ts";

const MAX_TITLE_CHARS = 200;

/** `subject` is the field of the input that says what a call is about. */
const TOOLS = new Map<string, { kind: ToolKind; verb: string; subject?: string }>([
  ["Read", { kind: "read", verb: "Read", subject: "file_path" }],
  ["Edit", { kind: "edit", verb: "Edit", subject: "file_path" }],
  ["Write", { kind: "edit", verb: "Write", subject: "file_path" }],
  ["Glob", { kind: "search", verb: "Find", subject: "pattern" }],
  ["Grep", { kind: "search", verb: "Search for", subject: "pattern" }],
  ["Bash", { kind: "execute", verb: "Run", subject: "command" }],
  ["BashOutput", { kind: "execute", verb: "Read a background command's output" }],
  ["KillShell", { kind: "execute", verb: "End a background command" }],
  ["WebFetch", { kind: "fetch", verb: "Fetch", subject: "url" }],
  ["WebSearch", { kind: "fetch", verb: "Search the web for", subject: "query" }],
  ["TodoWrite", { kind: "think", verb: "Update the to-do list" }],
  ["Agent", { kind: "think", verb: "Subagent:", subject: "description" }],
  ["AskUserQuestion", { kind: "other", verb: "Ask a question" }],
  ["ExitPlanMode", { kind: "switch_mode", verb: "Propose a plan" }],
  ["Skill", { kind: "read", verb: "Load the skill", subject: "skill" }],
  ["ToolSearch", { kind: "search", verb: "Find tools for", subject: "query" }],
]);

/** A provider's ids are unique only within one agent's conversation. */
export function toolCallIdOf(agentId: string, callId: string): string {
  return agentId === ROOT_AGENT ? callId : `${agentId}:${callId}`;
}

export function title(text: string): string {
  return clipped(spelledOut(text).trim().replace(/\s+/g, " "), MAX_TITLE_CHARS);
}

export function describeCall(
  root: string,
  call: { name: string; input: string },
): Omit<ToolCall, "toolCallId"> {
  const { kind, verb, subject } = TOOLS.get(call.name) ?? { kind: "other", verb: call.name };
  const rawInput = fieldsOfCall(call);
  const value = subject && rawInput[subject];
  const about = typeof value === "string" ? value : "";
  const path = subject === "file_path" ? localPath(root, about) : null;
  return {
    title: title(`${verb} ${path ? pathInRepo(about) : about}`),
    name: call.name,
    kind,
    rawInput,
    locations: path ? [{ path }] : [],
  };
}

export function describeResult(
  root: string,
  { outcome, text, details }: EventData<"tool.finished">,
): Omit<ToolCallUpdate, "toolCallId"> {
  const status = outcome === "ok" ? "completed" : "failed";
  if (details?.kind === "edit") return { status, ...change(root, details) };
  const path = details?.kind === "read" && localPath(root, details.path);
  return { status, content: output(text), ...(path && { locations: [{ path }] }) };
}
