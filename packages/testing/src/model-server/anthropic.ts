import type { SeenMessage } from "./types.ts";
import {
  type Conversation,
  deltaFrames,
  eventFrame,
  type Frame,
  nonBlank,
  type Reply,
  seal,
  textOf,
  type Wire,
} from "./wire.ts";

type Block =
  | { type: "text"; text: string }
  | { type: "image" }
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "tool_use"; id: string; name: string; input: unknown }
  | { type: "tool_result"; tool_use_id: string; content: string | { type: string; text?: string }[] };

interface Body {
  model: string;
  system?: { text: string }[];
  tools?: { name: string }[];
  messages: { role: "user" | "assistant"; content: Block[] }[];
}

const STOP_REASONS = {
  end: "end_turn",
  toolCalls: "tool_use",
  outputLimit: "max_tokens",
  refusal: "refusal",
};

function readUserBlock(block: Block): SeenMessage {
  if (block.type === "text") return { role: "user", text: nonBlank(block.text) };
  if (block.type !== "tool_result") throw new Error(`a user message cannot hold ${block.type}`);
  const parts = typeof block.content === "string" ? [] : block.content;
  for (const part of parts) if (part.text !== undefined) nonBlank(part.text);
  const hasImage = parts.some((part) => part.type === "image");
  return { role: "tool", callId: block.tool_use_id, text: textOf(block.content), hasImage };
}

function readAssistant(blocks: Block[], model: string): SeenMessage {
  const message: SeenMessage = { role: "assistant", text: "", calls: [] };
  for (const block of blocks) {
    if (block.type === "text") message.text += nonBlank(block.text);
    if (block.type === "thinking" && block.signature !== seal(model, block.thinking)) {
      throw new Error("Invalid `signature` in `thinking` block");
    }
    if (block.type === "tool_use") {
      if (!/^[\w-]+$/.test(block.id))
        throw new Error("tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
      message.calls.push({ id: block.id, name: block.name, input: block.input });
    }
  }
  return message;
}

function read({ model, system = [], tools = [], messages }: Body): Conversation {
  return {
    system: system.map((block) => nonBlank(block.text)).join(""),
    tools: tools.map((tool) => tool.name),
    messages: messages.flatMap(({ role, content }) => {
      if (content.length === 0) throw new Error("all messages must have non-empty content");
      return role === "user"
        ? content.filter(({ type }) => type !== "image").map(readUserBlock)
        : [readAssistant(content, model)];
    }),
  };
}

function opening({ id, model, usage }: Reply): Frame[] {
  const counts = {
    input_tokens: usage?.inputTokens ?? 0,
    cache_read_input_tokens: usage?.cacheReadTokens ?? 0,
    cache_creation_input_tokens: usage?.cacheWriteTokens ?? 0,
    output_tokens: usage ? 1 : 0,
  };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage: counts };
  return [eventFrame("message_start", { message })];
}

function content(reply: Reply): Frame[] {
  const frames: Frame[] = [];
  let index = 0;
  const delta = (fields: object): string => eventFrame("content_block_delta", { index, delta: fields });
  const addBlock = (start: object, deltas: Frame[]): void => {
    frames.push(eventFrame("content_block_start", { index, content_block: start }), ...deltas);
    frames.push(eventFrame("content_block_stop", { index: index++ }));
  };
  if (reply.reasoning !== undefined) {
    addBlock({ type: "thinking", thinking: "" }, [
      ...deltaFrames(reply.reasoning, reply, (thinking) => delta({ type: "thinking_delta", thinking })),
      delta({ type: "signature_delta", signature: seal(reply.model, reply.reasoning) }),
    ]);
  }
  if (reply.text !== undefined) {
    addBlock(
      { type: "text", text: "" },
      deltaFrames(reply.text, reply, (text) => delta({ type: "text_delta", text })),
    );
  }
  for (const { id, name, input } of reply.calls) {
    const deltas = deltaFrames(input, reply, (json) =>
      delta({ type: "input_json_delta", partial_json: json }),
    );
    addBlock({ type: "tool_use", id, name, input: {} }, deltas);
  }
  return frames;
}

function closing({ stop, usage }: Reply): Frame[] {
  const delta = { stop_reason: STOP_REASONS[stop], stop_sequence: null };
  return [
    eventFrame("message_delta", { delta, usage: { output_tokens: usage?.outputTokens ?? 0 } }),
    eventFrame("message_stop"),
  ];
}

export const anthropicWire: Wire = {
  protocol: "anthropic",
  read,
  opening,
  content,
  closing,
  keepAlive: eventFrame("ping"),
  errorBody: (error) => ({ type: "error", error }),
  errorEvent: (error) => eventFrame("error", { error }),
  overflow: (tokens, contextTokens) => ({
    type: "invalid_request_error",
    message: `prompt is too long: ${tokens} tokens > ${contextTokens} maximum`,
  }),
};
