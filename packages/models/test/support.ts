import type { ModelConnection, Provider, ReplyBlock, ToolCall } from "@nightjar/protocol";
import {
  type ModelScript,
  type ModelServer,
  type ModelServerOptions,
  type ScriptedReply,
  startModelServer,
} from "@nightjar/testing/model-server";
import { assert, onTestFinished } from "vitest";
import {
  type CallOptions,
  createModel,
  type Message,
  type ModelFailure,
  type ModelOptions,
  type ModelReply,
  type ModelRequest,
} from "../src/index.ts";

export const DIRECT_PROVIDERS = ["anthropic", "openai", "openai-compatible"] as const;
export const KEY = "test-key-0123456789";
export const ASK: Message = { role: "user", text: "Fix the test." };
export const IMAGE = { mediaType: "image/png", bytes: new Uint8Array([137, 80, 78, 71]) };
const TOOLS = ["Read", "Write"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));

export interface Rig {
  server: ModelServer;
  connection: ModelConnection;
  reply(messages?: Message[], options?: Partial<CallOptions>): Promise<ModelReply>;
  failure(messages?: Message[], options?: Partial<CallOptions>): Promise<ModelFailure>;
  said(blocks: ReplyBlock[]): Message;
  /** The JSON of the last request. */
  sent(): string;
}

interface RigOptions extends ModelOptions, ModelServerOptions {
  connection?: Partial<ModelConnection>;
}

export function requestOf(messages: Message[]): ModelRequest {
  return { system: "Be careful.", tools: TOOLS, messages, cacheKey: "task-1" };
}

/** Given a list, the server plays it in order and then repeats the last reply. */
export async function startRig(
  provider: Provider,
  script: ScriptedReply[] | ModelScript,
  options: RigOptions = {},
): Promise<Rig> {
  let played = 0;
  const server = await startModelServer(
    Array.isArray(script) ? () => script[Math.min(played++, script.length - 1)] ?? {} : script,
    options,
  );
  onTestFinished(() => server.close());
  const connection = {
    name: `${provider}/test-model`,
    url: server.url,
    key: KEY,
    contextTokens: null,
    prices: null,
    ...options.connection,
  };
  const call = (messages = [ASK], callOptions = {}) =>
    createModel(connection, options).call(requestOf(messages), {
      signal: new AbortController().signal,
      ...callOptions,
    });
  return {
    server,
    connection,
    async reply(...args) {
      const outcome = await call(...args);
      assert(outcome.ok, JSON.stringify(outcome));
      return outcome;
    },
    async failure(...args) {
      const outcome = await call(...args);
      assert(!outcome.ok, JSON.stringify(outcome));
      return outcome;
    },
    // Through JSON, as the log stores it.
    said: (blocks) => ({
      role: "assistant",
      model: connection.name,
      blocks: JSON.parse(JSON.stringify(blocks)),
    }),
    sent: () => JSON.stringify(server.requests.at(-1)?.body),
  };
}

export function rawStream(events: object[]): ScriptedReply {
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  return { status: 200, headers: { "content-type": "text/event-stream" }, body };
}

export function callsIn({ blocks }: ModelReply): ToolCall[] {
  return blocks.filter((block) => block.type === "toolCall");
}

export function toolCall(callId: string, input = "{}", name = "Read"): ToolCall {
  return { type: "toolCall", callId, name, input };
}

export function resultOf({ callId, name }: ToolCall, text = "ok"): Extract<Message, { role: "tool" }> {
  return { role: "tool", callId, name, text, isError: false };
}

/** The history after `reply`, with each call answered. */
export function after(rig: Rig, reply: ModelReply): Message[] {
  return [ASK, rig.said(reply.blocks), ...callsIn(reply).map((call) => resultOf(call))];
}
