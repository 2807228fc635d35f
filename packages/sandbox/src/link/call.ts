import type { ClientHttp2Stream } from "node:http2";
import {
  breakOff,
  type CallName,
  type Failure,
  FRAME,
  jsonFrame,
  type ReplyOf,
  type RequestOf,
  readFrames,
  writeData,
} from "@nightjar/guest";
import { SandboxFileError } from "../contract.ts";
import type { Link } from "./link.ts";
import { FAILURE, REPLIES } from "./replies.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
/** Node's timers fire at once when given more than about 24 days. */
export const MAX_TIMEOUT_MS = 20 * 24 * 60 * 60 * 1000;

export interface CallOptions {
  input?: Uint8Array | AsyncIterable<Uint8Array> | undefined;
  /** A guest that sends more than `maxBytes` loses its link. */
  data?: { maxBytes: number; receive(chunk: Buffer): unknown };
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

type Answer<Name extends CallName> = { reply: ReplyOf<Name> } | { failure: Failure };

let lastCallId = 0;

/** Settles whatever the guest does: one that is late or breaks the protocol loses its link. */
export async function call<Name extends CallName>(
  link: Link,
  name: Name,
  request: RequestOf<Name>,
  options: CallOptions = {},
): Promise<ReplyOf<Name>> {
  const callId = ++lastCallId;
  const stream = link.open(`/${name}`, callId);
  const release = watch(link, callId, options);
  let inputFailure: { error: unknown } | undefined;
  stream.write(jsonFrame(request));
  sendInput(stream, options.input).catch((error: unknown) => {
    inputFailure = { error };
    breakOff(stream);
  });
  const answer = await readAnswer(stream, name, options.data)
    .catch(() => {
      // The error's own text is left out, because the guest had a hand in it.
      throw inputFailure ? inputFailure.error : link.lose(`the guest gave no valid answer to ${name}`);
    })
    .finally(() => {
      release();
      breakOff(stream);
    });
  if ("reply" in answer) return answer.reply;
  const { code, message } = answer.failure;
  throw new SandboxFileError(code ?? "EIO", message);
}

/** Passes an abort on, and holds the guest to the deadline. Returns the function that stops both. */
function watch(
  link: Link,
  callId: number,
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: CallOptions,
): () => void {
  const giveUp = (): void => void link.lose("the guest did not answer in time");
  // Two timers, so that a worker that wakes from a freeze gets to read the answer that is waiting.
  let timer = setTimeout(() => {
    timer = setTimeout(giveUp, link.timing.graceMs);
  }, timeoutMs);
  const onAbort = (): void => {
    clearTimeout(timer);
    timer = setTimeout(giveUp, link.timing.graceMs);
    call(link, "abort", { callId }).catch(giveUp);
  };
  signal?.addEventListener("abort", onAbort);
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  };
}

async function sendInput(
  stream: ClientHttp2Stream,
  input: CallOptions["input"] = new Uint8Array(),
): Promise<void> {
  for await (const chunk of input instanceof Uint8Array ? [input] : input) {
    await writeData(stream, chunk);
    if (!stream.writable) return;
  }
  stream.end();
}

async function readAnswer<Name extends CallName>(
  stream: ClientHttp2Stream,
  name: Name,
  data: CallOptions["data"],
): Promise<Answer<Name>> {
  let roomBytes = data?.maxBytes ?? 0;
  for await (const { kind, payload } of readFrames(stream.iterator({ destroyOnReturn: false }))) {
    if (kind === FRAME.json) return { reply: REPLIES[name].parse(JSON.parse(payload.toString())) };
    if (kind === FRAME.failure) return { failure: FAILURE.parse(JSON.parse(payload.toString())) };
    roomBytes -= payload.length;
    if (kind !== FRAME.data || payload.length === 0 || roomBytes < 0) break;
    await data?.receive(payload);
  }
  throw new Error("No answer.");
}
