import { Agent, type ClientRequest, type ClientRequestArgs } from "node:http";
import { Duplex } from "node:stream";
import type { Connections } from "./connections.ts";
import { breakOff } from "./duplex.ts";

/**
 * How long after it was opened a connection takes further requests. Short, so that a busy client soon meets a
 * changed rule or address, and lets those that wait for a tunnel have one.
 */
const REUSE_MS = 2000;

/** Keeps one client's connections for plain HTTP. Each new one costs a ruling, a lookup, a dial and an event. */
export class ClientAgent extends Agent {
  readonly #connections: Connections;
  readonly #client: Duplex;
  readonly #reusable = new WeakSet<Duplex>();
  readonly #idle = new WeakSet<Duplex>();

  constructor(connections: Connections, client: Duplex) {
    // Only in this order does Node pass over a connection that has just been closed.
    super({ keepAlive: true, scheduling: "fifo" });
    this.#connections = connections;
    this.#client = client.on("close", () => this.destroy());
  }

  override createConnection(
    { host, port }: ClientRequestArgs,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    this.#connections.open(String(host), Number(port)).then(
      (upstream) => done?.(null, this.#adopt(upstream)),
      (error: Error) => done?.(error, undefined as never),
    );
  }

  override keepSocketAlive(socket: Duplex): boolean {
    if (this.#client.destroyed || !this.#reusable.has(socket)) return false;
    this.#idle.add(socket.resume());
    return true;
  }

  override reuseSocket(socket: Duplex, request: ClientRequest): void {
    this.#idle.delete(socket);
    request.reusedSocket = true;
  }

  #adopt(upstream: Duplex): Duplex {
    // This turns text into bytes. Node 24 frees text too early when it shares a write to an HTTP/2 stream.
    const socket = Duplex.from({ readable: upstream, writable: upstream });
    const close = (): void => void socket.destroy();
    this.#reusable.add(socket);
    const timer = setTimeout(() => {
      this.#reusable.delete(socket);
      if (this.#idle.has(socket)) close();
    }, REUSE_MS);
    return socket
      .on("end", close)
      .on("error", close)
      .on("close", () => {
        clearTimeout(timer);
        breakOff(upstream);
      });
  }
}
