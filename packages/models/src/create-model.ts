import type { LanguageModelV4CallOptions, LanguageModelV4StreamPart } from "@ai-sdk/provider";
import {
  CREDENTIAL_FIELDS,
  connectionFault,
  type ModelConnection,
  NO_USAGE,
  splitModelName,
  type Usage,
} from "@nightjar/protocol";
import { conclude } from "./conclude.ts";
import { describeModel, isOwnServer, outputRoom } from "./describe.ts";
import { Draft } from "./draft.ts";
import { DiagnosedError, diagnose } from "./errors.ts";
import { cutAtLoop } from "./looping.ts";
import type { CallOptions, Model, ModelFailure, ModelReply, ModelRequest } from "./model.ts";
import { toPrompt } from "./prompt.ts";
import type { ConnectedModel } from "./providers/adapter.ts";
import { ADAPTERS } from "./providers/adapters.ts";
import { baseUrlOf } from "./providers/base-url.ts";
import { settleUsage } from "./usage.ts";

export interface ModelOptions {
  /** The longest wait for a reply to begin. Keep-alives do not count. */
  firstTokenMs?: number;
  /** The longest silence once it has begun. */
  betweenEventsMs?: number;
  maxOutputTokens?: number;
}

interface Settings extends Required<ModelOptions> {
  connection: ModelConnection;
  /** Kept, since a provider builds and compiles its schemas anew each time that it is made. */
  connected?: ConnectedModel;
}

const MINUTE_MS = 60_000;
/** A model can think for minutes without sending a word. */
const HOSTED_TIMERS = { firstTokenMs: 5 * MINUTE_MS, betweenEventsMs: 5 * MINUTE_MS };
/** A CPU reads a long prompt slowly, requests queue, and Ollama sends a call only once it is whole. */
const OWN_SERVER_TIMERS = { firstTokenMs: 30 * MINUTE_MS, betweenEventsMs: 15 * MINUTE_MS };
/** Far above any output limit, for a server that ignores it. */
const MAX_REPLY_CHARS = 1_000_000;

async function connect(connection: ModelConnection): Promise<ConnectedModel> {
  const { name } = connection;
  const fault = connectionFault(connection);
  if (fault)
    throw new DiagnosedError("invalidRequest", `${name} cannot be called: ${fault.field} ${fault.message}.`);
  const url = baseUrlOf(connection);
  if (url === null)
    throw new DiagnosedError("invalidRequest", `${name} needs its server's URL, ending in /v1.`);
  if (connection.url === null && !CREDENTIAL_FIELDS.some((field) => connection[field]))
    throw new DiagnosedError("auth", `${name} needs a key.`);
  const { provider, modelId } = splitModelName(name);
  return (await ADAPTERS[provider]()).connect({ connection, modelId, baseURL: url });
}

async function openStream(
  { model, options }: ConnectedModel,
  request: ModelRequest,
  { connection, maxOutputTokens }: Settings,
  abortSignal: AbortSignal,
): Promise<ReadableStream<LanguageModelV4StreamPart>> {
  const tools: LanguageModelV4CallOptions["tools"] = request.tools.map((tool) => ({
    type: "function",
    ...tool,
  }));
  const { stream } = await model.doStream({
    ...options(request),
    prompt: toPrompt(request, connection.name),
    tools,
    maxOutputTokens,
    abortSignal,
  });
  return stream;
}

async function attempt(
  request: ModelRequest,
  { signal, onDelta }: CallOptions,
  settings: Settings,
): Promise<ModelReply | ModelFailure> {
  const draft = new Draft(onDelta);
  const hangUp = new AbortController();
  const stop = (error: DiagnosedError): void => hangUp.abort(error);
  const cancel = (): void => stop(new DiagnosedError("aborted", "The call was cancelled."));
  const giveUpAfter = (ms: number, what: string): NodeJS.Timeout =>
    setTimeout(
      () => stop(new DiagnosedError("unavailable", `The model ${what} for ${ms / 1000} seconds.`)),
      ms,
    );
  const usage = (): Usage => settleUsage(settings.connection, request, draft.blocks, draft.counts);

  let wasAccepted = false;
  let timer: NodeJS.Timeout | undefined;
  signal.addEventListener("abort", cancel);
  try {
    settings.connected ??= await connect(settings.connection);
    const { connected } = settings;
    timer = giveUpAfter(settings.firstTokenMs, "did not start its reply");
    const stream = await openStream(connected, request, settings, hangUp.signal);
    wasAccepted = true;
    let wasLeftLooping = false;
    for await (const part of stream.values({ preventCancel: true })) {
      const { size: sizeBefore, blocksBegun } = draft;
      draft.add(part);
      if (draft.size > MAX_REPLY_CHARS)
        throw new DiagnosedError("unusableReply", `The reply ran past ${MAX_REPLY_CHARS} characters.`);
      if (draft.finishReason) break;
      wasLeftLooping = draft.blocksBegun > blocksBegun && cutAtLoop(draft.blocks) !== undefined;
      if (wasLeftLooping) break;
      if (draft.size === sizeBefore) continue;
      clearTimeout(timer);
      timer = giveUpAfter(settings.betweenEventsMs, "stopped in mid-reply, and was silent");
    }
    hangUp.signal.throwIfAborted();
    return { ok: true, ...conclude({ draft, wasLeftLooping }, request, settings.connection), usage: usage() };
  } catch (error) {
    const wasStopped = hangUp.signal.aborted;
    const diagnosis = diagnose(wasStopped ? hangUp.signal.reason : error, settings.connection, request);
    // A request that we stopped waiting for may be billed all the same.
    return {
      ok: false,
      retryAfterMs: null,
      ...diagnosis,
      usage: wasAccepted || wasStopped ? usage() : NO_USAGE,
    };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", cancel);
    hangUp.abort();
  }
}

export function createModel(connection: ModelConnection, options: ModelOptions = {}): Model {
  const { contextTokens } = describeModel(connection);
  const timers = isOwnServer(connection) ? OWN_SERVER_TIMERS : HOSTED_TIMERS;
  const settings: Settings = {
    connection,
    firstTokenMs: options.firstTokenMs ?? timers.firstTokenMs,
    betweenEventsMs: options.betweenEventsMs ?? timers.betweenEventsMs,
    maxOutputTokens: options.maxOutputTokens ?? outputRoom(connection.name, contextTokens),
  };
  return {
    name: connection.name,
    contextTokens,
    maxOutputTokens: settings.maxOutputTokens,
    async call(request: ModelRequest, callOptions: CallOptions): Promise<ModelReply | ModelFailure> {
      if (!callOptions.signal.aborted) return attempt(request, callOptions, settings);
      return {
        ok: false,
        kind: "aborted",
        message: "The call was cancelled before it began.",
        retryAfterMs: null,
        usage: NO_USAGE,
      };
    },
  };
}
