/**
 * Joins Chat Completions' call fragments. The SDK's own joining drops arguments, without a word, when a
 * server reuses an index after a call that had none.
 */
import type { ToolCall } from "@nightjar/protocol";
import { z } from "zod";
import { parseArguments } from "./calls.ts";

const optionalText = z.string().catch("");
const Fragment = z.object({
  index: z.number().nullable().catch(null),
  id: optionalText,
  function: z.object({ name: optionalText, arguments: optionalText }),
  extra_content: z.unknown().optional(),
});
type Fragment = z.infer<typeof Fragment>;

const Chunk = z.object({
  choices: z.array(z.object({ delta: z.object({ tool_calls: z.array(Fragment) }) })),
});

export interface ChatCall {
  index: number | null;
  block: ToolCall;
}

/** Only a call's first fragment needs a name, but some servers repeat it on the rest. */
function startsAnother({ callId, name, input }: ToolCall, { id, function: part }: Fragment): boolean {
  if (part.name === "" || name === "") return false;
  if (part.name !== name || (id !== "" && id !== callId)) return true;
  return part.arguments.startsWith("{") && parseArguments(input) !== undefined;
}

function callFor(calls: ChatCall[], fragment: Fragment): ToolCall {
  const candidates = calls.filter(({ index }) => fragment.index === null || index === fragment.index);
  const open =
    candidates.findLast(({ block }) => fragment.id && block.callId === fragment.id) ?? candidates.at(-1);
  if (open && !startsAnother(open.block, fragment)) return open.block;
  const block: ToolCall = { type: "toolCall", callId: "", name: "", input: "" };
  calls.push({ index: fragment.index, block });
  return block;
}

/** Returns how many characters the chunk brought. */
export function addChatCalls(calls: ChatCall[], rawChunk: unknown): number {
  let chars = 0;
  for (const fragment of Chunk.safeParse(rawChunk).data?.choices[0]?.delta.tool_calls ?? []) {
    const block = callFor(calls, fragment);
    block.callId ||= fragment.id;
    block.name ||= fragment.function.name;
    block.input += fragment.function.arguments;
    if (fragment.extra_content)
      block.providerData = { openaiCompatible: { extra_content: fragment.extra_content } };
    chars += fragment.function.name.length + fragment.function.arguments.length;
  }
  return chars;
}
