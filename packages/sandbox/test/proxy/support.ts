import { once } from "node:events";
import { type IncomingMessage, type RequestListener, type RequestOptions, request } from "node:http";
import { createServer } from "node:https";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { type ConnectionOptions, connect } from "node:tls";
import { createPrivateCa, standIns } from "@nightjar/testing/network";
import { afterAll, onTestFinished } from "vitest";
import { createEgress, type EgressDecision, type EgressOptions, trustCertificates } from "../../src/index.ts";
import { serve } from "../support.ts";

export const ca = createPrivateCa(["site.test", "other.test", "proxy.test"]);
afterAll(() => ca[Symbol.dispose]());
await trustCertificates(ca.caFile);

export async function serveTls(listener: RequestListener, options = {}) {
  return (await serve(createServer({ ...ca.server, ...options }, listener))).port;
}

/** Every host is allowed, and only `sites` are there. */
export function egressTo(sites: Record<string, number>, options: Partial<EgressOptions> = {}) {
  const decisions: EgressDecision[] = [];
  const traffic = { sentBytes: 0, receivedBytes: 0 };
  const egress = createEgress({
    ...standIns(sites),
    rule: ({ host }) => ({ allowed: true, allowPrivate: host === "127.0.0.1", reason: "Listed." }),
    onDecision: (decision) => decisions.push(decision),
    onTraffic: (_, direction, bytes) => {
      traffic[direction] += bytes;
    },
    ...options,
  });
  const open = async (host: string, port: number) => {
    const stream = await egress.connect({ host, port });
    onTestFinished(() => void stream.destroy());
    return stream;
  };
  const refusals = () => decisions.filter(({ outcome }) => outcome !== "allowed");
  return { open, decisions, refusals, traffic };
}

export async function secure(stream: Duplex, options: ConnectionOptions = {}) {
  const socket = connect({ socket: stream as Socket, servername: "site.test", ...options });
  await once(socket, "secureConnect");
  return socket.on("error", () => {});
}

export async function send(stream: Duplex, options: RequestOptions = {}, body?: string) {
  const headers = { host: "site.test", ...options.headers };
  const outgoing = request({ ...options, headers, createConnection: () => stream }).end(body);
  return ((await once(outgoing, "response")) as [IncomingMessage])[0];
}

export async function ask(stream: Duplex, options: RequestOptions = {}, body?: string) {
  const reply = await send(stream, options, body);
  return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
}

/** Each part arrives by itself. */
export async function trickle(stream: Duplex, parts: (string | Uint8Array)[]) {
  for (const part of parts) {
    stream.write(part);
    await new Promise(setImmediate);
  }
}
