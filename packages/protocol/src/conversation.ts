import { z } from "zod";
import { BlobId } from "./primitives.ts";

/** What a provider needs back with a block, such as a signature. Only replayed to the model that made it. */
const ProviderData = z.record(z.string(), z.record(z.string(), z.unknown()));

export const ToolCall = z.object({
  type: z.literal("toolCall"),
  callId: z.string(),
  name: z.string(),
  /** The JSON text as the model wrote it, valid or not. Reordered keys would miss the provider's cache. */
  input: z.string(),
  providerData: ProviderData.optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

/** The one fixed tool through which those with a schema that loads later are called. */
export const CALL_TOOL = "CallTool";

const WrappedCall = z.object({
  name: z.string().min(1),
  // Many models send an object of no stated shape as JSON text.
  input: z.union([z.record(z.string(), z.unknown()), z.string()]).nullish(),
});

/** The call that a valid `CallTool` call stands for. Any other is itself. */
export function unwrapped(call: ToolCall): ToolCall {
  if (call.name !== CALL_TOOL) return call;
  try {
    const { name, input } = WrappedCall.parse(JSON.parse(call.input));
    return { ...call, name, input: typeof input === "string" ? input : JSON.stringify(input ?? {}) };
  } catch {
    return call;
  }
}

export const ReplyBlock = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), providerData: ProviderData.optional() }),
  z.object({ type: z.literal("reasoning"), text: z.string(), providerData: ProviderData.optional() }),
  ToolCall,
]);
export type ReplyBlock = z.infer<typeof ReplyBlock>;

export const StopReason = z.enum(["end", "toolCalls", "outputLimit", "refusal"]);
export type StopReason = z.infer<typeof StopReason>;

export const ResultImage = z.object({ mediaType: z.string(), blobId: BlobId });
export type ResultImage = z.infer<typeof ResultImage>;

export const ToolDefinition = z.object({
  name: z.string(),
  description: z.string(),
  inputSchema: z.record(z.string(), z.unknown()),
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export const Usage = z.object({
  /** Input that was neither read from the cache nor written to it. */
  inputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  outputTokens: z.number(),
  /** Null when a model has no price: unknown is not zero. */
  usd: z.number().nullable(),
  /** True when the provider reported no counts for some call, so they were estimated. */
  estimated: z.boolean(),
});
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = {
  inputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  usd: 0,
  estimated: false,
};

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    usd: a.usd === null || b.usd === null ? null : a.usd + b.usd,
    estimated: a.estimated || b.estimated,
  };
}

export const ModelFailureKind = z.enum([
  /** Overload, a 5xx, no connection, a timeout, or a stream that broke off. */
  "unavailable",
  "rateLimit",
  /** No text and no call, or a call printed as text. */
  "unusableReply",
  "contextOverflow",
  /** The server read far less than was sent, as Ollama does with a small window. */
  "promptTruncated",
  "reasoningRejected",
  "imageRejected",
  "auth",
  "quota",
  "invalidRequest",
  "aborted",
]);
export type ModelFailureKind = z.infer<typeof ModelFailureKind>;
