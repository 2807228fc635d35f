import { setTimeout as sleep } from "node:timers/promises";
import { ForgeError, type ForgeOptions } from "./contract.ts";
import { errorFor, type Refusal } from "./errors.ts";
import type { Clock } from "./time.ts";

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_REDIRECTS = 3;
const MAX_REPLY_BYTES = 32 * 1024 * 1024;
const LOG_TAIL_BYTES = 64 * 1024;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const JOB_LOG = /\/jobs\/\d+\/(logs|trace)$/;

/** Every client library's one way out. */
export interface Transport extends Clock {
  /** Resolves with any status, its body already read. Of a job's log it keeps the end. */
  fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
  /** As `fetch`, but throws unless the status is a success. */
  fetchOk(url: string | URL | Request, init?: RequestInit): Promise<Response>;
  errorFor(refusal: Refusal): ForgeError;
}

async function readBody(response: Response, isLog: boolean): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    while (isLog && size - (chunks[0]?.length ?? 0) >= LOG_TAIL_BYTES) size -= chunks.shift()?.length ?? 0;
    if (size > MAX_REPLY_BYTES)
      throw new ForgeError("invalid", `The forge's reply is over ${MAX_REPLY_BYTES} bytes.`);
  }
  const body = Buffer.concat(chunks);
  return isLog ? body.subarray(-LOG_TAIL_BYTES) : body;
}

/** Logs are kept on other hosts, behind signed links. Nothing else may leave the API's origin. */
async function follow(first: URL, init: RequestInit, origin: string, isLog: boolean): Promise<Response> {
  let url = first;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const isHome = url.origin === origin;
    if (!isHome && !(isLog && hop > 0))
      throw new ForgeError("invalid", `The forge points to ${url.origin}, which is not its API's origin.`);
    const response = await fetch(url, { ...(isHome ? init : { signal: init.signal }), redirect: "manual" });
    const location = response.headers.get("location");
    if (!REDIRECTS.has(response.status) || !location) return response;
    await response.body?.cancel();
    url = new URL(location, url);
  }
  throw new ForgeError("invalid", `The forge redirected more than ${MAX_REDIRECTS} times.`);
}

export function createTransport({
  apiUrl,
  auth,
  signal,
  timeoutMs = DEFAULT_TIMEOUT_MS,
}: ForgeOptions): Transport {
  const { origin } = new URL(apiUrl);
  const mask = (text: string): string =>
    auth.type === "token" ? text.replaceAll(auth.token, "[token]") : text;
  let lastDate = Number.NaN;

  const send: Transport["fetch"] = async (target, init) => {
    const url = new URL(target instanceof Request ? target.url : target);
    const isLog = JOB_LOG.test(url.pathname);
    const timeout = AbortSignal.timeout(timeoutMs);
    try {
      const limited = { ...init, signal: AbortSignal.any(signal ? [signal, timeout] : [timeout]) };
      const response = await follow(url, limited, origin, isLog);
      const { ok, status, headers } = response;
      const body = await readBody(response, isLog);
      if (ok && !isLog && body.length > 0 && !headers.get("content-type")?.includes("json"))
        throw new ForgeError("invalid", `${apiUrl} does not answer in JSON. Is that the API's URL?`);
      if (!isLog) lastDate = Date.parse(headers.get("date") ?? "");
      return new Response(body.length > 0 ? body : null, { status, headers });
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof ForgeError) throw error;
      if (timeout.aborted)
        throw new ForgeError("unavailable", `${origin} did not answer in ${timeoutMs} ms.`);
      const reason = error instanceof Error && error.cause instanceof Error ? error.cause : error;
      throw new ForgeError("unavailable", `${origin} cannot be reached: ${mask(String(reason))}`);
    }
  };

  return {
    fetch: send,
    async fetchOk(url, init) {
      const response = await send(url, init);
      if (response.ok) return response;
      const { status, headers } = response;
      throw errorFor({ status, headers, body: await response.json().catch(() => null) }, mask);
    },
    errorFor: (refusal) => errorFor(refusal, mask),
    wait: (ms) => sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted()),
    now: () => new Date(lastDate || Date.now()),
  };
}
