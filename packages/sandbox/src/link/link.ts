import { type ClientHttp2Session, type ClientHttp2Stream, connect } from "node:http2";
import type { Duplex, Readable, Writable } from "node:stream";
import { ID_HEADER, joinStreams, SESSION_OPTIONS, SESSION_WINDOW_BYTES } from "@nightjar/guest";
import { SandboxLostError } from "../contract.ts";

export interface LinkTiming {
  pingIntervalMs: number;
  /** How long past a call's own deadline, or its abort, the guest has to answer. */
  graceMs: number;
}

/** The bytes from a guest, and to it. */
export interface Transport {
  input: Readable;
  output: Writable;
}

const DEFAULT_TIMING: LinkTiming = { pingIntervalMs: 5000, graceMs: 10_000 };
/** Counted and not timed, so that a worker that was itself frozen does not blame the guest. */
const MAX_MISSED_PINGS = 6;

/** The worker's end of the link: an HTTP/2 session that can only ever be lost, whatever the guest sends. */
export class Link {
  readonly timing: LinkTiming;
  readonly #transport: Duplex;
  readonly #session: ClientHttp2Session;
  readonly #loss = new AbortController();
  readonly #closed = Promise.withResolvers<void>();
  readonly #streams = new Set<ClientHttp2Stream>();
  readonly #pinger: NodeJS.Timeout;
  #missedPings = 0;

  constructor({ input, output }: Transport, timing: LinkTiming = DEFAULT_TIMING) {
    // Never a bare socket: Node then runs promise callbacks in the middle of parsing a frame, and one that
    // resets a stream frees memory that the parser still uses.
    const transport = joinStreams(input, output);
    this.timing = timing;
    this.#transport = transport;
    this.#session = connect("http://guest", { ...SESSION_OPTIONS, createConnection: () => transport });
    this.#session.on("connect", () => this.isLost || this.#session.setLocalWindowSize(SESSION_WINDOW_BYTES));
    this.#session.on("goaway", () => this.lose("the guest hung up"));
    for (const emitter of [this.#session, transport]) {
      emitter.on("error", (error: Error) => this.lose(error.message));
      emitter.on("close", () => this.lose("the guest has ended"));
    }
    this.#pinger = setInterval(() => this.#ping(), timing.pingIntervalMs).unref();
  }

  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  get isLost(): boolean {
    return this.#loss.signal.aborted;
  }

  /** Aborts, with a `SandboxLostError`, when the link is gone. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  get openStreams(): number {
    return this.#streams.size;
  }

  /** The stream closes on any failure, and needs no error listener. */
  open(path: string, id: number): ClientHttp2Stream {
    if (this.#session.closed || this.#session.destroyed) this.lose("the guest has ended");
    this.lost.throwIfAborted();
    const stream = this.#session.request({ ":method": "POST", ":path": path, [ID_HEADER]: id });
    this.#streams.add(stream);
    stream.on("close", () => this.#streams.delete(stream));
    stream.on("error", () => stream.destroy()).on("aborted", () => stream.destroy());
    return stream;
  }

  /** Ends the link. The first reason is the one that every later call reports. */
  lose(reason: string): SandboxLostError {
    if (!this.isLost) {
      this.#loss.abort(new SandboxLostError(`The sandbox is gone: ${reason}.`));
      clearInterval(this.#pinger);
      // Not at once, since the parser may be the caller.
      queueMicrotask(() => this.#close());
    }
    return this.lost.reason;
  }

  #close(): void {
    for (const stream of this.#streams) stream.destroy();
    this.#session.destroy();
    this.#transport.destroy();
    this.#closed.resolve();
  }

  /** Garbage on the link can leave the session waiting for the rest of a frame that never comes. */
  #ping(): void {
    if (this.#missedPings >= MAX_MISSED_PINGS) return void this.lose("the guest stopped answering");
    if (this.#missedPings++ > 0 || this.#session.destroyed) return;
    this.#session.ping((error) => {
      if (error === null) this.#missedPings = 0;
    });
  }
}
