import {
  type LanguageModelV4FinishReason,
  type LanguageModelV4StreamPart,
  type SharedV4ProviderMetadata,
  TypeValidationError,
} from "@ai-sdk/provider";
import type { ReplyBlock } from "@nightjar/protocol";
import { z } from "zod";
import { addChatCalls, type ChatCall } from "./chat-calls.ts";
import { attachChatReasoning, type ChatReasoning, noteChatReasoning } from "./chat-reasoning.ts";
import type { CallOptions } from "./model.ts";
import { isBlank } from "./prompt.ts";
import { type ReportedCounts, readCounts, readInputCounts } from "./usage.ts";

const OpeningUsage = z.object({
  input_tokens: z.number(),
  cache_read_input_tokens: z.number().catch(0),
  cache_creation_input_tokens: z.number().catch(0),
});

/** Anthropic adds event types without notice, and its SDK reports each as an error. */
const UnknownEvent = z.object({ type: z.string().regex(/^(?!message_|content_block_|response\.|error$)/) });

function addProviderData(block: ReplyBlock, metadata: SharedV4ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(metadata ?? {})) {
    block.providerData = {
      ...block.providerData,
      [provider]: { ...block.providerData?.[provider], ...fields },
    };
  }
}

/** A reply as far as it has arrived. */
export class Draft {
  /** Stays empty unless the stream reaches its terminal event. */
  finishReason: LanguageModelV4FinishReason | undefined;
  counts: ReportedCounts = {};
  /** Grows with each block and each character, and never with a keep-alive. */
  size = 0;
  readonly #blocks: ReplyBlock[] = [];
  readonly #open = new Map<string, ReplyBlock>();
  readonly #chatReasoning: ChatReasoning = {};
  /** Set once raw chunks arrive, which only Chat Completions is asked for. It then replaces the SDK's calls. */
  #chatCalls: ChatCall[] | undefined;
  readonly #onDelta: CallOptions["onDelta"];

  constructor(onDelta: CallOptions["onDelta"]) {
    this.#onDelta = onDelta;
  }

  get blocks(): ReplyBlock[] {
    const chatCalls = (this.#chatCalls ?? []).map((call) => call.block);
    return [...attachChatReasoning(this.#blocks, this.#chatReasoning), ...chatCalls]
      .filter((block) => !isBlank(block))
      .map((block) =>
        block.type === "toolCall" && block.input.trim() === "" ? { ...block, input: "{}" } : block,
      );
  }

  get blocksBegun(): number {
    return this.#blocks.length + (this.#chatCalls?.length ?? 0);
  }

  /** Throws the error of an error event. */
  add(part: LanguageModelV4StreamPart): void {
    if (this.#chatCalls && part.type.startsWith("tool-")) return;
    switch (part.type) {
      case "text-start":
      case "reasoning-start":
        this.#start(
          part.id,
          { type: part.type === "text-start" ? "text" : "reasoning", text: "" },
          part.providerMetadata,
        );
        break;
      case "tool-input-start":
        this.#start(
          part.id,
          { type: "toolCall", callId: part.id, name: part.toolName, input: "" },
          undefined,
        );
        break;
      case "text-delta":
      case "reasoning-delta":
      case "tool-input-delta":
        this.#extend(part.id, part.delta, part.providerMetadata);
        break;
      case "text-end":
      case "reasoning-end":
        this.#extend(part.id, "", part.providerMetadata);
        break;
      case "tool-call": {
        const whole: ReplyBlock = {
          type: "toolCall",
          callId: part.toolCallId,
          name: part.toolName,
          input: part.input,
        };
        const block = this.#open.get(part.toolCallId) ?? this.#start(part.toolCallId, whole, undefined);
        addProviderData(Object.assign(block, whole), part.providerMetadata);
        this.#open.delete(part.toolCallId);
        break;
      }
      case "custom": {
        // Anthropic counts the input first, so a call that is cut short still gets its cache discount.
        const usage = OpeningUsage.safeParse(part.providerMetadata?.anthropic?.usage).data;
        if (usage)
          this.counts.input = readInputCounts(
            usage.input_tokens,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
          );
        break;
      }
      case "raw":
        this.#chatCalls ??= [];
        this.size += addChatCalls(this.#chatCalls, part.rawValue);
        noteChatReasoning(this.#chatReasoning, part.rawValue);
        break;
      case "finish":
        if (part.finishReason.unified === "interrupted") break;
        this.finishReason = part.finishReason;
        this.counts = readCounts(part.usage);
        break;
      case "error":
        if (TypeValidationError.isInstance(part.error) && UnknownEvent.safeParse(part.error.value).success)
          break;
        throw part.error;
    }
  }

  #start(id: string, block: ReplyBlock, metadata: SharedV4ProviderMetadata | undefined): ReplyBlock {
    addProviderData(block, metadata);
    this.#blocks.push(block);
    this.#open.set(id, block);
    this.size += 1;
    return block;
  }

  #extend(id: string, delta: string, metadata: SharedV4ProviderMetadata | undefined): void {
    const block = this.#open.get(id);
    if (!block) throw new Error("The stream continued a block that it had not started.");
    addProviderData(block, metadata);
    this.size += delta.length;
    if (block.type === "toolCall") block.input += delta;
    else if (delta !== "") {
      block.text += delta;
      this.#onDelta?.(block.type, delta);
    }
  }
}
