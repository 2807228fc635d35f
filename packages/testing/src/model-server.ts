/** A scripted model behind each provider's wire protocol. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { exchangeToken } from "./model-server/google-auth.ts";
import { checkHistory } from "./model-server/history.ts";
import { ROUTES } from "./model-server/routes.ts";
import { errorFor, sendDocument, sendStream } from "./model-server/send.ts";
import type {
  ModelScript,
  ModelServer,
  ModelServerOptions,
  ScriptedError,
  ScriptedReply,
  SeenRequest,
} from "./model-server/types.ts";
import type { Arrival, Reply, Route } from "./model-server/wire.ts";

export type * from "./model-server/types.ts";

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

async function readRequest(
  { request, body: sent }: Arrival,
  { path, wire }: Route,
  signal: AbortSignal,
): Promise<SeenRequest> {
  const body = JSON.parse(sent) as Record<string, unknown>;
  const inPath = path.exec(request.url ?? "")?.[1];
  const model = inPath ? decodeURIComponent(inPath) : String(body.model);
  const conversation = wire.read({ ...body, model });
  checkHistory(conversation.messages);
  return { protocol: wire.protocol, model, ...conversation, headers: request.headers, body, signal };
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  route: Route,
  setup: Setup,
): Promise<void> {
  const { wire } = route;
  const refuse = (error: ScriptedError): void => {
    if (!response.destroyed) setup.refusals.push(error.message);
    sendDocument(response, 400, wire.errorBody(error));
  };
  const hangUp = new AbortController();
  response.on("close", () => response.writableEnded || hangUp.abort());
  const arrival = { request, body: await text(request) };
  const denial = route.turnAway(arrival, setup);
  if (denial) return sendDocument(response, denial.status, denial.body, denial.headers);
  const seen = await readRequest(arrival, route, hangUp.signal).catch((error: Error) => error);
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
  const visits: string[] = [];
  const server = createServer((request, response) => {
    if (setup.record !== false) visits.push(`${request.headers.host}${request.url}`);
    if (request.url === "/token") return void exchangeToken(request, response, setup);
    const route = ROUTES.find(({ path }) => path.test(request.url ?? ""));
    if (!route) return sendDocument(response, 404, "404 page not found", { "content-type": "text/plain" });
    answer(request, response, route, setup).catch((error: unknown) => {
      // A 400 is not retried, so a broken script ends its task at once and says why.
      if (response.headersSent) response.destroy();
      else sendDocument(response, 400, route.wire.errorBody(errorFor(400, `The script threw: ${error}`)));
    });
  });
  // On a busy machine, closing an idle connection races with the client's next request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: setup.requests,
    visits,
    refusals: setup.refusals,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
