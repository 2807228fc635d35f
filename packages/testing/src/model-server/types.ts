import type { KeyObject } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

export type Protocol = "anthropic" | "responses" | "chat" | "gemini" | "converse";

export interface SeenCall {
  id: string;
  name: string;
  /** Parsed from the JSON that was sent. */
  input: unknown;
}

export type SeenMessage =
  | { role: "user"; text: string }
  | { role: "assistant"; text: string; calls: SeenCall[] }
  | { role: "tool"; callId: string; text: string; hasImage: boolean };

/** A request, in the same shape whichever protocol carried it. */
export interface SeenRequest {
  protocol: Protocol;
  model: string;
  system: string;
  tools: string[];
  messages: SeenMessage[];
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  /** Aborts when the client hangs up before the reply is whole. */
  signal: AbortSignal;
}

export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it may be broken JSON. */
  input: object | string;
  id?: string;
  /** Chat Completions only: the call's `index`, where it is not to be its position. */
  index?: number;
  /** Chat Completions only: more fields for the call, such as `extra_content`. */
  extra?: Record<string, unknown>;
}

export interface ScriptedUsage {
  /** Input that was neither read from the cache nor written to it. */
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
}

export interface ScriptedError {
  type: string;
  message: string;
}

/** "Midway" is halfway through the reply's last block: its last call, else its text. */
export interface ScriptedReply {
  text?: string;
  /** Sent with a signature or encrypted content, where the protocol has one. */
  reasoning?: string;
  /** Chat Completions only. The default is `reasoning_content`. */
  reasoningField?: "reasoning" | "reasoning_content";
  calls?: ScriptedCall[];
  /** Counts that are left out are estimated from the sizes. Null reports none. */
  usage?: Partial<ScriptedUsage> | null;
  /** The default is `toolCalls` when there are calls, else `end`. */
  stop?: "end" | "toolCalls" | "outputLimit" | "refusal";
  /** Answers with this HTTP status and no stream. */
  status?: number;
  headers?: Record<string, string>;
  /** Goes with `status`. The default is the protocol's own error document. */
  body?: object | string;
  /** Midway, ends the response cleanly (`true`) or drops the connection, with no terminal event. */
  cut?: boolean | "reset";
  /** Midway, sends an error event inside the 200. `true` is an overload. */
  errorEvent?: boolean | ScriptedError;
  /** Sends keep-alives and nothing else until the client hangs up. */
  pingsOnly?: boolean;
  /** Midway, waits for this, sending only keep-alives. A function is called on getting there. */
  hold?: Promise<unknown> | (() => Promise<unknown>);
  /** The size of each delta. The default is half of its block. */
  deltaChars?: number;
  /** A pause after each event. */
  eventDelayMs?: number;
}

export type ModelScript = (request: SeenRequest) => ScriptedReply | Promise<ScriptedReply>;

export interface ModelServerOptions {
  /** Refuses a longer request, in the protocol's own words. */
  contextTokens?: number;
  /** Answers 401 to any other key. */
  key?: string;
  /** Bedrock verifies signatures against this. */
  accessKey?: { region: string; accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  /** The account that `/token` knows. Vertex takes only the token issued there. */
  serviceAccount?: { email: string; publicKey: KeyObject };
  /** False passes the probe of a model that is being saved to the script, like any request. */
  answerProbe?: boolean;
  /** False leaves `requests` and `visits` empty, for long runs. */
  record?: boolean;
}

export interface ModelServer {
  /** Ends in /v1. */
  url: string;
  requests: SeenRequest[];
  /** The host and path of everything that arrived, refused or not. */
  visits: string[];
  /** Why each request that was answered 400 without reaching the script was refused. */
  refusals: string[];
  close(): Promise<void>;
}
