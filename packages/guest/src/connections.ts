import { once } from "node:events";
import { connect, isIPv4 } from "node:net";
import type { Duplex, Writable } from "node:stream";
import { breakOff } from "./duplex.ts";
import { jsonFrame } from "./frames.ts";
import type { Announcement, RequestOf } from "./wire.ts";

/** A connection that was not made, with the status that tells the client why. */
export class ProxyRefusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Opens the proxy's outgoing connections: to a server in the sandbox, or else through the worker. */
export class Connections {
  readonly #waiting = new Map<number, PromiseWithResolvers<Duplex>>();
  #announcements: Writable | undefined;
  #lastId = 0;

  async open(host: string, port: number): Promise<Duplex> {
    const addresses = loopbackAddresses(host);
    for (const address of addresses) {
      const socket = connect({ host: address, port, allowHalfOpen: true, noDelay: true });
      if (await once(socket, "connect").catch(() => false)) return socket;
    }
    return this.#askWorker(host, port).catch((refusal: ProxyRefusal) => {
      if (addresses.length > 0) refusal.message += ` Nothing in the sandbox listens on port ${port}.`;
      throw refusal;
    });
  }

  announceOn(stream: Writable): void {
    this.#announcements = stream;
  }

  accept(id: number, tunnel: Duplex): void {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (waiting === undefined) breakOff(tunnel);
    else waiting.resolve(tunnel);
  }

  refuse({ connectionId, status, message }: RequestOf<"refuse">): void {
    this.#waiting.get(connectionId)?.reject(new ProxyRefusal(status, message));
    this.#waiting.delete(connectionId);
  }

  #askWorker(host: string, port: number): Promise<Duplex> {
    const announcement: Announcement = { id: ++this.#lastId, host, port };
    const waiting = Promise.withResolvers<Duplex>();
    this.#waiting.set(announcement.id, waiting);
    this.#announcements?.write(jsonFrame(announcement));
    return waiting.promise;
  }
}

function loopbackAddresses(host: string): string[] {
  if (/(^|\.)localhost\.?$/.test(host)) return ["127.0.0.1", "::1"];
  if (host === "[::1]" || host === "[::]") return ["::1"];
  return host === "0.0.0.0" || (isIPv4(host) && host.startsWith("127.")) ? [host] : [];
}
