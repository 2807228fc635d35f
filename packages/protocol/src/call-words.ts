import { type ToolCall, unwrapped } from "./conversation.ts";
import { WORKSPACE_DIR } from "./limits.ts";
import { asInWorkspace } from "./subagents.ts";

/** The first that a call has says what it is about. */
const SUBJECT_FIELDS = ["command", "pattern", "file_path", "url", "query", "skill", "description"];
const WORKSPACE_PREFIX = new RegExp(`^${WORKSPACE_DIR}/`);

/** A model's input need not be JSON, nor an object. */
export function fieldsOfCall({ input }: Pick<ToolCall, "input">): Record<string, unknown> {
  try {
    return { ...JSON.parse(input) };
  } catch {
    return {};
  }
}

/** Such as `Edit src/cart.ts`. It is a model's text, neither cut nor made safe to show. */
export function callInWords(given: Omit<ToolCall, "type">): string {
  const call = unwrapped({ ...given, type: "toolCall" });
  const fields = fieldsOfCall(call);
  const subject = SUBJECT_FIELDS.map((field) => fields[field]).find((value) => typeof value === "string");
  return subject ? `${call.name} ${asInWorkspace(subject).replace(WORKSPACE_PREFIX, "")}` : call.name;
}
