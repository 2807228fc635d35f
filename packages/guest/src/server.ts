import { type Http2Session, performServerHandshake, type ServerHttp2Stream } from "node:http2";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import { readBackground, startBackground, stopBackground } from "./background.ts";
import type { CallContext } from "./call.ts";
import { takeChanges, watchChanges } from "./changes.ts";
import { Connections } from "./connections.ts";
import { configure } from "./environment.ts";
import { runningPrograms, runProgram } from "./exec.ts";
import { readFile, statPath, writeFile } from "./files.ts";
import { type Frame, jsonFrame, readFrames, writeData } from "./frames.ts";
import { watchMemory } from "./memory.ts";
import { endProcesses } from "./processes.ts";
import { startProxy } from "./proxy.ts";
import { runShell } from "./shell.ts";
import { spawnProgram } from "./spawn.ts";
import {
  ANNOUNCEMENTS_PATH,
  type CallName,
  type Failure,
  FRAME,
  ID_HEADER,
  type ReplyOf,
  type RequestOf,
  SESSION_OPTIONS,
  SESSION_WINDOW_BYTES,
  TUNNEL_PATH,
} from "./wire.ts";

/** HTTP/2's guard against floods of resets would end the session after about 1,000 cancels. */
const RESET_ALLOWANCE = 1_000_000_000;
/** The worker's own requests are trusted, and a CA bundle can be large. */
const MAX_REQUEST_BYTES = 64 * 1024 * 1024;

type Handler<Name extends CallName> = (
  request: RequestOf<Name>,
  call: CallContext,
) => Promise<ReplyOf<Name>> | Promise<void> | ReplyOf<Name> | void;

const connections = new Connections();
const openCalls = new Map<number, AbortController>();

const handlers: { [Name in CallName]: Handler<Name> } = {
  configure: async (configuration) => {
    if (configuration.memoryMb !== undefined) watchMemory(configuration.memoryMb);
    await configure(configuration, await startProxy(connections));
  },
  abort: ({ callId }) => openCalls.get(callId)?.abort(),
  shell: async (request, call) => runShell(await buffer(call.input), request, call),
  startBackground: async (request, call) => startBackground(await buffer(call.input), request),
  readBackground: ({ processId }) => readBackground(processId),
  stopBackground: ({ processId }) => stopBackground(processId),
  stopProcesses: () => endProcesses(({ session }) => !runningPrograms.has(session)),
  exec: runProgram,
  spawn: spawnProgram,
  stat: statPath,
  readFile,
  writeFile,
  watchChanges,
  takeChanges,
  refuse: (refusal) => connections.refuse(refusal),
};

export function serveLink(link: Duplex): Http2Session {
  const options = { ...SESSION_OPTIONS, streamResetBurst: RESET_ALLOWANCE, streamResetRate: RESET_ALLOWANCE };
  const session = performServerHandshake(link, options);
  session.setLocalWindowSize(SESSION_WINDOW_BYTES);
  session.on("error", (error) => console.error(`The link failed: ${error.message}`));
  session.on("stream", (stream, headers) => {
    stream.on("error", () => stream.destroy()).on("aborted", () => stream.destroy());
    if (stream.closed || stream.destroyed) return;
    stream.respond({ ":status": 200 });
    const path = headers[":path"] ?? "";
    const id = Number(headers[ID_HEADER]);
    if (path === ANNOUNCEMENTS_PATH) connections.announceOn(stream);
    else if (path === TUNNEL_PATH) connections.accept(id, stream);
    else void answer(path.slice(1) as CallName, id, stream);
  });
  return session;
}

async function answer(name: CallName, callId: number, stream: ServerHttp2Stream): Promise<void> {
  const controller = new AbortController();
  openCalls.set(callId, controller);
  stream.on("close", () => {
    openCalls.delete(callId);
    controller.abort();
  });
  const frames = readFrames(stream.iterator({ destroyOnReturn: false }), MAX_REQUEST_BYTES);
  const call: CallContext = {
    input: payloads(frames),
    send: (bytes) => writeData(stream, bytes),
    signal: controller.signal,
  };
  const reply = await handle(name, frames, call).then(
    (value) => jsonFrame(value ?? null),
    (error: NodeJS.ErrnoException) => jsonFrame(describeFailure(error), FRAME.failure),
  );
  if (stream.writable) stream.end(reply);
  // Node keeps a stream until it has been read to its end.
  await frames.return(undefined).catch(() => {});
  stream.resume();
}

async function handle(name: CallName, frames: AsyncIterator<Frame>, call: CallContext): Promise<unknown> {
  const first = await frames.next();
  if (first.done) throw new Error("The call has no request.");
  const handler = handlers[name] as (request: unknown, call: CallContext) => unknown;
  return handler(JSON.parse(first.value.payload.toString()), call);
}

async function* payloads(frames: AsyncIterable<Frame>): AsyncGenerator<Buffer> {
  for await (const { payload } of frames) yield payload;
}

function describeFailure({ code, message }: NodeJS.ErrnoException): Failure {
  if (code === "ERR_INVALID_ARG_VALUE") return { code: "EINVAL", message };
  return { code: code !== undefined && /^E[A-Z0-9]+$/.test(code) ? code : null, message };
}
