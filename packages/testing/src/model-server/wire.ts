import type { IncomingMessage } from "node:http";
import type {
  ModelServerOptions,
  Protocol,
  ScriptedCall,
  ScriptedError,
  ScriptedReply,
  ScriptedUsage,
  SeenRequest,
} from "./types.ts";

export type Conversation = Pick<SeenRequest, "system" | "tools" | "messages">;

export interface Call extends ScriptedCall {
  id: string;
  input: string;
}

/** A scripted reply with its defaults filled in. */
export interface Reply extends ScriptedReply {
  id: string;
  model: string;
  calls: Call[];
  usage: ScriptedUsage | null;
  stop: NonNullable<ScriptedReply["stop"]>;
}

/** Stands halfway through each block. Faults happen at the last one. */
export const MIDWAY = Symbol("midway");
export type Frame = string | typeof MIDWAY;

/** One protocol's spelling of requests, replies and errors. */
export interface Wire {
  protocol: Protocol;
  read(body: object): Conversation;
  opening(reply: Reply): Frame[];
  content(reply: Reply): Frame[];
  closing(reply: Reply): Frame[];
  keepAlive: string;
  /** For a stream that is not server-sent events. Its frames hold one byte a character. */
  binaryType?: string;
  errorBody(error: ScriptedError): object;
  errorEvent(error: ScriptedError): string;
  overflow(tokens: number, contextTokens: number): ScriptedError;
}

export interface Arrival {
  request: IncomingMessage;
  body: string;
}

/** A reply that is a document, not a stream. */
export interface Answer {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

export interface Route {
  /** Its first group, if any, is the model. */
  path: RegExp;
  wire: Wire;
  /** Answers a request whose credentials are wrong. */
  turnAway(arrival: Arrival, options: ModelServerOptions): Answer | undefined;
}

export function dataFrame(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export function eventFrame(type: string, fields: object = {}): string {
  return `event: ${type}\n${dataFrame({ type, ...fields })}`;
}

export function deltaFrames(text: string, reply: Reply, toFrame: (delta: string) => string): Frame[] {
  const characters = [...text];
  const size = reply.deltaChars ?? Math.ceil(characters.length / 2);
  const frames: Frame[] = [];
  for (let start = 0; start < characters.length; start += size) {
    frames.push(toFrame(characters.slice(start, start + size).join("")));
  }
  return frames.toSpliced(Math.ceil(frames.length / 2), 0, MIDWAY);
}

export function nonBlank(text: string): string {
  if (text.trim() === "") throw new Error("text content blocks must contain non-whitespace text");
  return text;
}

/** What stands for a signature or encrypted content, so that changed reasoning can be noticed. */
export function seal(model: string, reasoning: string): string {
  return Buffer.from(`${model}:${reasoning}`).toString("base64");
}

export function textOf(content: string | { text?: string }[] | null | undefined): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

export function openAiErrorBody({ type, message }: ScriptedError): object {
  return { error: { message, type, param: null, code: type } };
}

/** OpenAI's input count includes what was cached. */
export function totalInputTokens(usage: ScriptedUsage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
}
