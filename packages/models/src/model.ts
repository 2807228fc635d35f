import type { ModelFailureKind, ReplyBlock, StopReason, ToolDefinition, Usage } from "@nightjar/protocol";

export interface Image {
  mediaType: string;
  bytes: Uint8Array;
}

export interface ToolResultMessage {
  role: "tool";
  callId: string;
  name: string;
  text: string;
  isError: boolean;
  image?: Image;
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  /** `model` made the blocks. Reasoning and provider data are sent back to that model only. */
  | { role: "assistant"; model: string; blocks: ReplyBlock[] }
  | ToolResultMessage;

export interface ModelRequest {
  system: string;
  tools: ToolDefinition[];
  messages: Message[];
  /** The same for all of a task's requests, so that they reach the same cache. */
  cacheKey: string;
}

export interface CallOptions {
  signal: AbortSignal;
  onDelta?: (channel: "text" | "reasoning", text: string) => void;
}

export interface ModelReply {
  ok: true;
  /** Never blank. Each call's id is unique in the conversation. */
  blocks: ReplyBlock[];
  stopReason: StopReason;
  usage: Usage;
}

export interface ModelFailure {
  ok: false;
  kind: ModelFailureKind;
  /** For a person: the cause and what to do about it. It never holds the key. */
  message: string;
  /** What the provider asked for, if anything. */
  retryAfterMs: number | null;
  usage: Usage;
}

export interface Model {
  readonly name: string;
  readonly contextTokens: number;
  /** The room that each request leaves for its reply. */
  readonly maxOutputTokens: number;
  /** One attempt, which never rejects. The caller retries, so that each attempt is logged and paid for. */
  call(request: ModelRequest, options: CallOptions): Promise<ModelReply | ModelFailure>;
}
