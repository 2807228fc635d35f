/** Tool calls as models really write them, made safe to store and to send back. */
import { randomInt } from "node:crypto";
import type { ReplyBlock } from "@nightjar/protocol";
import type { Message, ModelRequest } from "./model.ts";

/** What every provider accepts, so that a task can change its model. */
const PORTABLE_ID = /^[\w-]{9,40}$/;
/** An id such as `tool_call_0` comes again, perhaps after its first use was compacted or rewound away. */
const COUNTED_ID = /^\D*\d{0,4}$/;
/** Mistral's templates take nine letters or digits and nothing else. */
const NEW_ID_CHARS = 9;
const MAX_NAME_CHARS = 64;
/** Keys that the SDK's parser refuses, and escapes that may spell half a surrogate pair. */
const NEEDS_REWRITING = /"(__proto__|constructor)"\s*:|\\ud[89a-f]/i;

function newCallId(): string {
  return Array.from({ length: NEW_ID_CHARS }, () => randomInt(36).toString(36)).join("");
}

export function withUniqueCallIds(blocks: ReplyBlock[], history: Message[]): ReplyBlock[] {
  const earlier = history.flatMap((message) => (message.role === "assistant" ? message.blocks : []));
  const used = new Set(earlier.flatMap((block) => (block.type === "toolCall" ? [block.callId] : [])));
  return blocks.map((block) => {
    if (block.type !== "toolCall") return block;
    const isUsable =
      PORTABLE_ID.test(block.callId) && !COUNTED_ID.test(block.callId) && !used.has(block.callId);
    const callId = isUsable ? block.callId : newCallId();
    used.add(callId);
    return { ...block, callId };
  });
}

export function portableToolName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_CHARS) || "_";
}

export function parseArguments(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The model's own text wherever it can be sent. Servers refuse a history whose arguments are not an object. */
export function replayableArguments(input: string): string | object {
  const text = input.toWellFormed();
  if (!parseArguments(text)) return { invalidArguments: text };
  if (!NEEDS_REWRITING.test(text)) return text;
  return JSON.parse(text, (_, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value));
}

function withoutInnerCodeBlocks(reply: string): string {
  const parts = reply.trimEnd().split(/^[ \t]*```.*$/m);
  const last = parts.findLastIndex(Boolean);
  return parts.filter((_, index) => index % 2 === 0 || index === last).join("\n");
}

/**
 * Counts wherever it is, since a small model goes on to invent the call's result and a summary.
 * A sentence may still quote one: a printed call ends its line. So may a code block within an
 * answer, once the model has shown that it can make real calls.
 */
export function isPrintedCall(reply: string, { tools, messages }: ModelRequest): boolean {
  if (tools.length === 0) return false;
  const hasCalled = messages.some((message) => message.role === "tool");
  const text = hasCalled ? withoutInnerCodeBlocks(reply) : reply;
  if (/^[ \t]*(<tool_call>|<function=|\[TOOL_CALLS\])/m.test(text)) return true;
  const outsideSentences = text
    .split("\n")
    .filter((line) => /([{}[\]>,"]|```)$/.test(line.trimEnd()))
    .join("\n");
  const names = [...outsideSentences.matchAll(/"name"\s*:\s*"([\w-]+)"/g)].map((match) => match[1]);
  return (
    /"(arguments|parameters|input)"\s*:/.test(outsideSentences) &&
    tools.some((tool) => names.includes(tool.name))
  );
}
