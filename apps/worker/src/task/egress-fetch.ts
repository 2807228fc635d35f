import type { Socket } from "node:net";
import { type Egress, EgressRefusedError } from "@nightjar/sandbox";
import { Agent, buildConnector, fetch, type RequestInit as OwnInit } from "undici";
import { destinationOf } from "../outbound.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** Fetch wraps every network error in a TypeError that says nothing. */
export function causeOf(error: Error): string {
  const cause = error.cause instanceof Error ? error.cause : error;
  if (cause instanceof EgressRefusedError) return cause.message;
  return `It could not be reached (${cause.message || (cause as NodeJS.ErrnoException).code}).`;
}

/** Each request has a connection of its own, so each is judged by the rules of its moment. No redirect is followed. */
export function fetchThrough(egress: Egress): Fetch {
  // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED in the worker's environment cannot switch it off.
  const startTls = buildConnector({ rejectUnauthorized: true, timeout: 0, allowH2: false });
  return async (address, init = {}) => {
    const url = new URL(address);
    const destination = destinationOf(url);
    if (!destination) throw new Error("Its URL must start with https:// or http://.");
    const signal = init.signal ?? undefined;
    const connect: buildConnector.connector = (options, callback) => {
      egress.connect(destination, signal).then(
        (stream) => {
          const socket = stream as Socket;
          // The client cannot close a socket that is still in its handshake.
          const destroy = (): void => void socket.destroy();
          signal?.addEventListener("abort", destroy);
          socket.once("close", () => signal?.removeEventListener("abort", destroy));
          if (url.protocol === "https:") startTls({ ...options, httpSocket: socket }, callback);
          else callback(null, socket);
        },
        (error: Error) => callback(error, null),
      );
    };
    const dispatcher = new Agent({ connect, pipelining: 0, headersTimeout: 0, bodyTimeout: 0 });
    try {
      return (await fetch(url, {
        ...(init as OwnInit),
        dispatcher,
        redirect: "manual",
      })) as unknown as Response;
    } catch (error) {
      throw new Error(causeOf(error as Error));
    } finally {
      // It waits for the body to be read.
      dispatcher.close().catch(() => {});
    }
  };
}
