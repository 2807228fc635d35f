import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4ToolResultOutput,
  SharedV4ProviderOptions,
} from "@ai-sdk/provider";
import { type ReplyBlock, splitModelName, type ToolCall } from "@nightjar/protocol";
import { portableToolName, replayableArguments } from "./calls.ts";
import { chatReasoningFields } from "./chat-reasoning.ts";
import { claudeIdOf } from "./describe.ts";
import type { Image, Message, ModelRequest, ToolResultMessage } from "./model.ts";

type AssistantPart = Extract<LanguageModelV4Message, { role: "assistant" }>["content"][number];

const NO_OUTPUT = "(no output)";
const NO_RESULT = "This call was interrupted, and its outcome is unknown.";

export function isBlank(block: ReplyBlock): boolean {
  if (block.type === "toolCall") return false;
  // Reasoning with no text may still carry a signature that has to go back.
  return block.text.trim() === "" && (block.type === "text" || !block.providerData);
}

function assistantPart(block: ReplyBlock): AssistantPart {
  const providerOptions = block.providerData as SharedV4ProviderOptions | undefined;
  if (block.type !== "toolCall")
    return { type: block.type, text: block.text.toWellFormed(), providerOptions };
  const input = replayableArguments(block.input);
  return {
    type: "tool-call",
    toolCallId: block.callId,
    toolName: portableToolName(block.name),
    input,
    providerOptions,
  };
}

function assistantMessages(
  message: Extract<Message, { role: "assistant" }>,
  modelName: string,
): LanguageModelV4Message[] {
  const kept = message.blocks.filter((block) => !isBlank(block));
  const spoken = kept.filter((block) => block.type !== "reasoning");
  if (spoken.length === 0) return [];
  const blocks =
    message.model === modelName ? kept : spoken.map((block) => ({ ...block, providerData: undefined }));
  const fields = chatReasoningFields(blocks);
  return [
    {
      role: "assistant",
      content: blocks.map(assistantPart),
      providerOptions: fields && { openaiCompatible: fields },
    },
  ];
}

function imagePart({ mediaType, bytes }: Image): LanguageModelV4FilePart {
  return { type: "file", mediaType, data: { type: "data", data: bytes } };
}

function resultOutput(
  result: ToolResultMessage | undefined,
  holdsImages: boolean,
): LanguageModelV4ToolResultOutput {
  if (!result) return { type: "error-text", value: NO_RESULT };
  const text = result.text.trim() === "" ? NO_OUTPUT : result.text.toWellFormed();
  if (result.image && holdsImages)
    return { type: "content", value: [{ type: "text", text }, imagePart(result.image)] };
  return { type: result.isError ? "error-text" : "text", value: text };
}

/** One result for each call, straight after it: any other history is refused, on every later request too. */
function resultMessages(
  calls: ToolCall[],
  results: Map<string, ToolResultMessage>,
  holdsImages: boolean,
): LanguageModelV4Message[] {
  if (calls.length === 0) return [];
  const toolMessage: LanguageModelV4Message = {
    role: "tool",
    content: calls.map(({ callId, name }) => ({
      type: "tool-result",
      toolCallId: callId,
      toolName: portableToolName(name),
      output: resultOutput(results.get(callId), holdsImages),
    })),
  };
  const images = calls.flatMap(({ callId }) => {
    const image = holdsImages ? undefined : results.get(callId)?.image;
    return image ? [{ type: "text" as const, text: `The image from call ${callId}:` }, imagePart(image)] : [];
  });
  return images.length === 0 ? [toolMessage] : [toolMessage, { role: "user", content: images }];
}

/**
 * Marks the system prompt, the end, and where the previous request ended. The last of these matters because
 * Anthropic looks only 20 blocks back from a mark, and one step can add more.
 */
function markCachePoints(prompt: LanguageModelV4Prompt): void {
  const previousEnd = prompt.findLastIndex((message) => message.role === "assistant") - 1;
  const system = prompt.find((message) => message.role === "system");
  for (const message of [system, prompt[previousEnd], prompt.at(-1)]) {
    if (message) message.providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  }
}

/** Converse joins results and the words after them into one turn, which Llama and Mistral refuse. */
function partedFromResults(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
  return prompt.flatMap(
    (message, index): LanguageModelV4Prompt =>
      message.role === "user" && prompt[index - 1]?.role === "tool"
        ? [{ role: "assistant", content: [{ type: "text", text: "I have the results." }] }, message]
        : [message],
  );
}

export function toPrompt({ system, messages }: ModelRequest, modelName: string): LanguageModelV4Prompt {
  const { provider } = splitModelName(modelName);
  const isClaude = claudeIdOf(modelName) !== undefined;
  // Few of Bedrock's other models take an image inside a result.
  const holdsImages = isClaude || (provider !== "openai-compatible" && provider !== "bedrock");
  const results = new Map(
    messages.filter((message) => message.role === "tool").map((result) => [result.callId, result]),
  );
  const prompt: LanguageModelV4Prompt =
    system.trim() === "" ? [] : [{ role: "system", content: system.toWellFormed() }];
  for (const message of messages) {
    if (message.role === "user" && message.text.trim() !== "") {
      const images = message.images?.map(imagePart) ?? [];
      prompt.push({
        role: "user",
        content: [{ type: "text", text: message.text.toWellFormed() }, ...images],
      });
    } else if (message.role === "assistant") {
      const calls = message.blocks.filter((block) => block.type === "toolCall");
      prompt.push(...assistantMessages(message, modelName), ...resultMessages(calls, results, holdsImages));
    }
  }
  if (isClaude) markCachePoints(prompt);
  return provider === "bedrock" && !isClaude ? partedFromResults(prompt) : prompt;
}
