/** A scripted model behind the three wire protocols: Anthropic Messages, Responses and Chat Completions. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { anthropicWire } from "./model-server/anthropic.ts";
import { chatWire } from "./model-server/chat.ts";
import { checkHistory } from "./model-server/history.ts";
import { responsesWire } from "./model-server/responses.ts";
import { errorFor, sendDocument, sendStream } from "./model-server/send.ts";
import type {
  ModelScript,
  ModelServer,
  ModelServerOptions,
  ScriptedError,
  ScriptedReply,
  SeenRequest,
} from "./model-server/types.ts";
import type { Reply, Wire } from "./model-server/wire.ts";

export type * from "./model-server/types.ts";

const WIRES = new Map<string | undefined, Wire>([
  ["/v1/messages", anthropicWire],
  ["/v1/responses", responsesWire],
  ["/v1/chat/completions", chatWire],
]);
const PROBE_TOOL = "ReportReady";
const PROBE_REPLY: ScriptedReply = { calls: [{ name: PROBE_TOOL, input: { word: "nightjar" } }] };
const CHARS_PER_TOKEN = 4;
const IMAGE_TOKENS = 1000;

interface Setup extends ModelServerOptions, Pick<ModelServer, "requests" | "refusals"> {
  script: ModelScript;
}

function tokensIn(texts: string[]): number {
  return Math.ceil(texts.reduce((chars, text) => chars + text.length, 0) / CHARS_PER_TOKEN);
}

function countInput({ system, messages, body }: SeenRequest): number {
  const calls = messages.flatMap((message) => (message.role === "assistant" ? message.calls : []));
  const images = messages.filter((message) => message.role === "tool" && message.hasImage);
  const texts = [
    ...messages.map((message) => message.text),
    ...calls.map((call) => JSON.stringify(call.input)),
  ];
  return tokensIn([system, JSON.stringify(body.tools ?? []), ...texts]) + images.length * IMAGE_TOKENS;
}

function withDefaults(scripted: ScriptedReply, seen: SeenRequest): Reply {
  const id = randomBytes(8).toString("hex");
  const calls = (scripted.calls ?? []).map((call, position) => ({
    ...call,
    id: call.id ?? `call_${id}_${position}`,
    input: typeof call.input === "string" ? call.input : JSON.stringify(call.input),
  }));
  const usage = {
    inputTokens: countInput(seen),
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    outputTokens: tokensIn([
      scripted.text ?? "",
      scripted.reasoning ?? "",
      ...calls.map((call) => call.input),
    ]),
    ...scripted.usage,
  };
  // Chat Completions reports usage only when it is asked to.
  const reportsUsage = scripted.usage !== null && (seen.protocol !== "chat" || "stream_options" in seen.body);
  const stop = scripted.stop ?? (calls.length > 0 ? "toolCalls" : "end");
  return { ...scripted, id, model: seen.model, calls, stop, usage: reportsUsage ? usage : null };
}

async function readRequest(request: IncomingMessage, wire: Wire, signal: AbortSignal): Promise<SeenRequest> {
  const body = (await json(request)) as Record<string, unknown>;
  const conversation = wire.read(body);
  checkHistory(conversation.messages);
  const { headers } = request;
  return { protocol: wire.protocol, model: String(body.model), ...conversation, headers, body, signal };
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  wire: Wire,
  setup: Setup,
): Promise<void> {
  const refuse = (error: ScriptedError): void => {
    if (!response.destroyed) setup.refusals.push(error.message);
    sendDocument(response, 400, wire.errorBody(error));
  };
  const key = request.headers["x-api-key"] ?? request.headers.authorization?.replace("Bearer ", "");
  if (setup.key !== undefined && key !== setup.key) {
    return sendDocument(response, 401, wire.errorBody(errorFor(401, `Incorrect API key provided: ${key}`)));
  }
  const hangUp = new AbortController();
  response.on("close", () => response.writableEnded || hangUp.abort());
  const seen = await readRequest(request, wire, hangUp.signal).catch((error: Error) => error);
  if (seen instanceof Error) return refuse(errorFor(400, seen.message));
  if (setup.contextTokens !== undefined && countInput(seen) > setup.contextTokens) {
    return refuse(wire.overflow(countInput(seen), setup.contextTokens));
  }

  const isProbe = setup.answerProbe !== false && seen.tools.includes(PROBE_TOOL);
  if (!isProbe && setup.record !== false) setup.requests.push(seen);
  const scripted = isProbe ? PROBE_REPLY : await setup.script(seen);
  if (scripted.status === undefined) return sendStream(response, wire, withDefaults(scripted, seen));
  sendDocument(
    response,
    scripted.status,
    scripted.body ?? wire.errorBody(errorFor(scripted.status)),
    scripted.headers,
  );
}

export async function startModelServer(
  script: ModelScript,
  options: ModelServerOptions = {},
): Promise<ModelServer> {
  const setup: Setup = { ...options, script, requests: [], refusals: [] };
  const server = createServer((request, response) => {
    const wire = WIRES.get(request.url);
    if (!wire) return sendDocument(response, 404, "404 page not found", { "content-type": "text/plain" });
    answer(request, response, wire, setup).catch((error: unknown) => {
      // A 400 is not retried, so a broken script ends its task at once and says why.
      if (response.headersSent) response.destroy();
      else sendDocument(response, 400, wire.errorBody(errorFor(400, `The script threw: ${error}`)));
    });
  });
  // On a busy machine, closing an idle connection races with the client's next request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: setup.requests,
    refusals: setup.refusals,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
