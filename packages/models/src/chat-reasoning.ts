/** Compatible servers disagree on where reasoning goes, and some refuse a history that has it elsewhere. */
import type { JSONObject } from "@ai-sdk/provider";
import type { ReplyBlock } from "@nightjar/protocol";
import { z } from "zod";

const Detail = z.looseObject({ type: z.string(), index: z.number().nullish(), text: z.string().nullish() });
type Detail = z.infer<typeof Detail>;

const Delta = z.object({
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(Detail).nullish(),
});
const Chunk = z.object({ choices: z.array(z.object({ delta: Delta })) });

/** Left empty for `reasoning_content`, which the SDK sends back by itself. */
export interface ChatReasoning {
  field?: "reasoning";
  details?: Detail[];
}

/** Signed text arrives in fragments, and is checked whole. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  if (detail.type !== "reasoning.text" || last?.type !== detail.type || last.index !== detail.index)
    details.push(detail);
  else
    Object.assign(last, {
      text: (last.text ?? "") + (detail.text ?? ""),
      signature: detail.signature || last.signature,
    });
}

export function noteChatReasoning(noted: ChatReasoning, rawChunk: unknown): void {
  const delta = Chunk.safeParse(rawChunk).data?.choices[0]?.delta;
  if (delta?.reasoning && !delta.reasoning_content) noted.field = "reasoning";
  for (const detail of delta?.reasoning_details ?? []) {
    noted.details ??= [];
    addDetail(noted.details, detail);
  }
}

export function attachChatReasoning(blocks: ReplyBlock[], noted: ChatReasoning): ReplyBlock[] {
  if (Object.keys(noted).length === 0) return blocks;
  const text = reasoningText(blocks);
  return [
    { type: "reasoning", text, providerData: { chat: { ...noted } } },
    ...blocks.filter((block) => block.type !== "reasoning"),
  ];
}

function reasoningText(blocks: ReplyBlock[]): string {
  return blocks.map((block) => (block.type === "reasoning" ? block.text : "")).join("");
}

/** The fields to lay over the SDK's assistant message. */
export function chatReasoningFields(blocks: ReplyBlock[]): JSONObject | undefined {
  const noted: ChatReasoning | undefined = blocks[0]?.providerData?.chat;
  if (!noted) return undefined;
  const moved = noted.field ? { reasoning: reasoningText(blocks), reasoning_content: undefined } : {};
  return { ...moved, reasoning_details: noted.details as JSONObject[] | undefined };
}
