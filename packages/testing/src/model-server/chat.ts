import type { SeenMessage } from "./types.ts";
import {
  type Conversation,
  dataFrame,
  deltaFrames,
  type Frame,
  nonBlank,
  openAiErrorBody,
  type Reply,
  textOf,
  totalInputTokens,
  type Wire,
} from "./wire.ts";

interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | { type: string; text?: string }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

interface Body {
  tools?: { function: { name: string } }[];
  messages: ChatMessage[];
}

const CAPTION = "The image from call";
const FINISH_REASONS = {
  end: "stop",
  toolCalls: "tool_calls",
  outputLimit: "length",
  refusal: "content_filter",
};

function readMessage({ role, content, tool_calls = [], tool_call_id = "" }: ChatMessage): SeenMessage {
  const text = textOf(content);
  if (role === "tool") {
    if (typeof content !== "string") throw new Error("a tool message holds only text");
    return { role, callId: tool_call_id, text, hasImage: false };
  }
  if (text !== "" || tool_calls.length === 0) nonBlank(text);
  if (role !== "assistant") return { role: "user", text };
  const calls = tool_calls.map((call) => ({
    id: call.id,
    name: call.function.name,
    input: JSON.parse(call.function.arguments),
  }));
  return { role, text, calls };
}

/** Results hold no images here. They follow in a user message that names their calls. */
function markImages(messages: SeenMessage[], captions: string): void {
  const words = new Set(captions.split(/[^\w-]+/));
  for (const message of messages) {
    if (message.role === "tool" && words.has(message.callId)) message.hasImage = true;
  }
}

function read(body: Body): Conversation {
  const seen: Conversation = {
    system: "",
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    messages: [],
  };
  for (const message of body.messages) {
    const { role, content } = message;
    const hasImages = Array.isArray(content) && content.some((part) => part.type === "image_url");
    if (role === "system") seen.system += nonBlank(textOf(content));
    else if (role === "user" && hasImages && textOf(content).startsWith(CAPTION))
      markImages(seen.messages, textOf(content));
    else seen.messages.push(readMessage(message));
  }
  return seen;
}

function chunk({ id, model }: Reply, fields: object): string {
  return dataFrame({ id: `chatcmpl-${id}`, object: "chat.completion.chunk", created: 0, model, ...fields });
}

function delta(reply: Reply, fields: object, finishReason: string | null = null): string {
  return chunk(reply, { choices: [{ index: 0, delta: fields, finish_reason: finishReason }] });
}

function content(reply: Reply): Frame[] {
  const fieldFrames = (field: string, text: string | undefined): Frame[] =>
    text === undefined ? [] : deltaFrames(text, reply, (part) => delta(reply, { [field]: part }));
  const calls = reply.calls.flatMap(({ id, name, input, extra, ...call }, position) => {
    const callDelta = (fields: object): string =>
      delta(reply, { tool_calls: [{ index: call.index ?? position, ...fields }] });
    return [
      callDelta({ id, type: "function", function: { name, arguments: "" }, ...extra }),
      ...deltaFrames(input, reply, (part) => callDelta({ function: { arguments: part } })),
    ];
  });
  return [
    ...fieldFrames(reply.reasoningField ?? "reasoning_content", reply.reasoning),
    ...fieldFrames("content", reply.text),
    ...calls,
  ];
}

function closing(reply: Reply): Frame[] {
  const usage = reply.usage && {
    prompt_tokens: totalInputTokens(reply.usage),
    prompt_tokens_details: {
      cached_tokens: reply.usage.cacheReadTokens,
      cache_write_tokens: reply.usage.cacheWriteTokens,
    },
    completion_tokens: reply.usage.outputTokens,
  };
  return [
    delta(reply, {}, FINISH_REASONS[reply.stop]),
    ...(usage ? [chunk(reply, { choices: [], usage })] : []),
    "data: [DONE]\n\n",
  ];
}

export const chatWire: Wire = {
  protocol: "chat",
  read,
  opening: (reply) => [delta(reply, { role: "assistant", content: "" })],
  content,
  closing,
  keepAlive: ": keep-alive\n\n",
  errorBody: openAiErrorBody,
  errorEvent: (error) => dataFrame(openAiErrorBody(error)),
  overflow: (tokens, contextTokens) => ({
    type: "invalid_request_error",
    message: `This model's maximum context length is ${contextTokens} tokens. However, you requested ${tokens} tokens.`,
  }),
};
