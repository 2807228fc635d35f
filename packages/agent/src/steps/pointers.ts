/** A small model heeds the last thing that it was told, and not the same words in its system prompt. */
import type { Model } from "@nightjar/models";
import type { AgentState } from "../state/agent-state.ts";
import { type Entry, isStep } from "../state/conversation.ts";

/** Our only sign of a small model. It is the local model's window, and less than an unknown model is given. */
const SMALL_WINDOW_TOKENS = 16_384;

const READ_FIRST =
  "Begin by calling Read on the source file that is likeliest to matter. When you have seen it, make any change with Edit.";
const EDIT_NOW = "If this file needs a change, call Edit now. Code in a reply changes nothing.";

export function needsPointers({ contextTokens }: Model, { frozen, options }: AgentState): boolean {
  const has = (tool: string): boolean => !!frozen?.tools.some(({ name }) => name === tool);
  return contextTokens <= SMALL_WINDOW_TOKENS && options.mode !== "plan" && has("Read") && has("Edit");
}

/** It depends on the entry alone, so that each request extends the one before. */
export function pointerAfter(entry: Entry, isFirst: boolean): string | undefined {
  if (!isStep(entry)) return isFirst ? READ_FIRST : undefined;
  const last = entry.calls.at(-1);
  return last?.call.name === "Read" && last.result?.outcome === "ok" ? EDIT_NOW : undefined;
}
