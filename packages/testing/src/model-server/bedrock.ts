/** Bedrock's two protocols: Anthropic's events inside InvokeModel's chunks, and Converse. */
import { anthropicWire } from "./anthropic.ts";
import { binaryFrame } from "./event-stream.ts";
import type { SeenMessage } from "./types.ts";
import {
  type Conversation,
  deltaFrames,
  type Frame,
  MIDWAY,
  nonBlank,
  type Reply,
  seal,
  textOf,
  type Wire,
} from "./wire.ts";

interface Block {
  text?: string;
  reasoningContent?: { reasoningText: { text: string; signature: string } };
  toolUse?: { toolUseId: string; name: string; input: unknown };
  toolResult?: { toolUseId: string; content: { text?: string; image?: object }[] };
}

interface Body {
  model: string;
  system?: Block[];
  toolConfig?: { tools: { toolSpec: { name: string } }[] };
  messages: { role: "user" | "assistant"; content: Block[] }[];
}

const STOP_REASONS = {
  end: "end_turn",
  toolCalls: "tool_use",
  outputLimit: "max_tokens",
  refusal: "content_filtered",
};

const BEDROCK: Pick<Wire, "binaryType" | "keepAlive" | "errorBody" | "errorEvent" | "overflow"> = {
  binaryType: "application/vnd.amazon.eventstream",
  keepAlive: "",
  errorBody: ({ message }) => ({ message }),
  errorEvent: ({ type, message }) =>
    binaryFrame(type.endsWith("Exception") ? type : "serviceUnavailableException", { message }, "exception"),
  overflow: () => ({ type: "validationException", message: "Input is too long for requested model." }),
};

function inChunks(frames: Frame[]): Frame[] {
  return frames.map((frame) => {
    if (frame === MIDWAY) return frame;
    const event = frame.slice(frame.indexOf("{")).trim();
    return binaryFrame("chunk", { bytes: Buffer.from(event).toString("base64") });
  });
}

export const invokeWire: Wire = {
  ...anthropicWire,
  ...BEDROCK,
  opening: (reply) => inChunks(anthropicWire.opening(reply)),
  content: (reply) => inChunks(anthropicWire.content(reply)),
  closing: (reply) => inChunks(anthropicWire.closing(reply)),
};

function readUserBlock({ text, toolResult }: Block): SeenMessage {
  if (!toolResult) return { role: "user", text: text === undefined ? "" : nonBlank(text) };
  const hasImage = toolResult.content.some((part) => part.image);
  return { role: "tool", callId: toolResult.toolUseId, text: textOf(toolResult.content), hasImage };
}

function readAssistant(blocks: Block[], model: string): SeenMessage {
  for (const { reasoningContent } of blocks) {
    const thought = reasoningContent?.reasoningText;
    if (thought && thought.signature !== seal(model, thought.text))
      throw new Error("Invalid reasoning signature");
  }
  const calls = blocks.flatMap(({ toolUse: call }) =>
    call ? [{ id: call.toolUseId, name: call.name, input: call.input }] : [],
  );
  return { role: "assistant", text: textOf(blocks), calls };
}

function read({ model, system, toolConfig, messages }: Body): Conversation {
  return {
    system: textOf(system),
    tools: toolConfig?.tools.map((tool) => tool.toolSpec.name) ?? [],
    messages: messages.flatMap(({ role, content }) =>
      role === "user" ? content.map(readUserBlock) : [readAssistant(content, model)],
    ),
  };
}

function content(reply: Reply): Frame[] {
  const frames: Frame[] = [];
  let contentBlockIndex = 0;
  const delta = (fields: object): string =>
    binaryFrame("contentBlockDelta", { contentBlockIndex, delta: fields });
  const addBlock = (...events: Frame[]): void => {
    frames.push(...events, binaryFrame("contentBlockStop", { contentBlockIndex: contentBlockIndex++ }));
  };
  if (reply.reasoning !== undefined) {
    addBlock(
      ...deltaFrames(reply.reasoning, reply, (text) => delta({ reasoningContent: { text } })),
      delta({ reasoningContent: { signature: seal(reply.model, reply.reasoning) } }),
    );
  }
  if (reply.text !== undefined) addBlock(...deltaFrames(reply.text, reply, (text) => delta({ text })));
  for (const { id: toolUseId, name, input } of reply.calls) {
    addBlock(
      binaryFrame("contentBlockStart", { contentBlockIndex, start: { toolUse: { toolUseId, name } } }),
      ...deltaFrames(input, reply, (part) => delta({ toolUse: { input: part } })),
    );
  }
  return frames;
}

function closing({ stop, usage }: Reply): Frame[] {
  const end = binaryFrame("messageStop", { stopReason: STOP_REASONS[stop] });
  if (!usage) return [end];
  const { cacheReadTokens: cacheReadInputTokens, cacheWriteTokens: cacheWriteInputTokens, ...plain } = usage;
  return [end, binaryFrame("metadata", { usage: { ...plain, cacheReadInputTokens, cacheWriteInputTokens } })];
}

export const converseWire: Wire = {
  ...BEDROCK,
  protocol: "converse",
  read,
  opening: () => [binaryFrame("messageStart", { role: "assistant" })],
  content,
  closing,
};
