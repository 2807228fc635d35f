import type { ReplyBlock } from "@nightjar/protocol";
import type { Message, ModelRequest } from "./model.ts";

type Prompt = Pick<ModelRequest, "system" | "tools" | "messages">;

/** Bytes, not characters: Chinese or emoji take far more tokens a character than English does. */
const BYTES_PER_TOKEN = 4;
/** The markers that a provider puts round a message or a block. */
const FRAMING_TOKENS = 4;
/** Providers scale an image down to about this. */
const IMAGE_TOKENS = 1600;
/** Tokenizers cut at least here, so text has about this many tokens or more, however it repeats. */
const PIECE = /[^\s\p{L}\p{N}]?\p{L}{1,8}|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
const MIN_WINDOW_TOKENS = 1024;
const MIN_SHARE_READ = 0.7;

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

function textTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function blockText(block: ReplyBlock): string {
  return block.type === "toolCall" ? block.name + block.input : block.text;
}

export function estimateBlockTokens(blocks: ReplyBlock[]): number {
  return sum(blocks.map((block) => FRAMING_TOKENS + textTokens(blockText(block))));
}

function messageTokens(message: Message): number {
  if (message.role === "assistant") return estimateBlockTokens(message.blocks);
  const images =
    message.role === "tool" ? Number(message.image !== undefined) : (message.images?.length ?? 0);
  return FRAMING_TOKENS + textTokens(message.text) + images * IMAGE_TOKENS;
}

export function estimateTokens({ system, tools, messages }: Prompt): number {
  const toolTokens = tools.map((tool) => FRAMING_TOKENS + textTokens(JSON.stringify(tool)));
  return textTokens(system) + sum(toolTokens) + sum(messages.map(messageTokens));
}

/** What every chat template keeps: many leave out old reasoning, and they spell tools in their own way. */
function keptTexts({ system, messages }: Prompt): string[] {
  const texts = messages.flatMap((message) =>
    message.role === "assistant"
      ? message.blocks.filter((block) => block.type !== "reasoning").map(blockText)
      : [message.text],
  );
  return [system, ...texts];
}

/** A wrong "yes" stops a healthy task, so the count must be short by two separate measures. */
export function wasTruncated(prompt: Prompt, tokensRead: number): boolean {
  // No window is this small. Such a count comes from a server that leaves out what it had cached.
  if (tokensRead < MIN_WINDOW_TOKENS) return false;
  const texts = keptTexts(prompt);
  const isShortOf = (count: (text: string) => number): boolean =>
    tokensRead < MIN_SHARE_READ * sum(texts.map(count));
  return (
    isShortOf((text) => text.length / BYTES_PER_TOKEN) && isShortOf((text) => text.match(PIECE)?.length ?? 0)
  );
}
