import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { withDeadline } from "../deadline.ts";
import { proxyAuthority } from "./authority.ts";
import { DENIED_ALERT, HelloError, passTls, readHello } from "./client-hello.ts";
import { relayHttp } from "./relay.ts";
import type { Outlet } from "./route.ts";
import { boundUnread, closeWith, hangUp, readChunk } from "./streams.ts";
import type { Tunnel } from "./tunnel.ts";

/** A first line that is still open after this much is left to the HTTP parser. */
const MAX_OPENING_BYTES = 8192;
/** How long a client has to speak when no server can, because the upstream proxy gave no tunnel. */
const NO_TUNNEL_MS = 10_000;
/** Any type of record, since some servers skip an alert before the hello, or else the hello of SSL 2. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are bytes.
const TLS_START = /^(?:[\x14-\x18]|[\x80-\xff].\x01\x03)/s;
/** Lax, as servers are. HTTP/0.9 has no version, and can name a site all the same. */
const REQUEST_LINE = /^\s*[!-~]+[ \t](?:[^\n]*\bHTTP\/|[ \t]*\w+:\/\/)/i;
const UNDECIDED = /^(?:\s*(?:[!-~]+(?:[ \t][^\n]*)?)?|[\x80-\xff].{0,2})$/s;
const HTTP2_START = "PRI * HTTP/2";

interface Opening {
  protocol: "tls" | "http" | "other";
  bytes: Buffer;
  /** How many of them have gone out. */
  sentBytes: number;
}

/**
 * Carries a connection, and holds it to the tunnel's host: one address often serves many sites, and picks
 * among them by the name in the TLS hello or the Host header.
 */
export async function inspect(client: Duplex, outlet: Outlet, tunnel: Tunnel): Promise<void> {
  const { stream: upstream, forwarder } = outlet;
  const { destination, options } = tunnel;
  // The server may be the first to speak.
  upstream.pipe(client);
  const unfollow = [closeWith(upstream, client), closeWith(client, upstream)];
  const takeOver = (): void => {
    upstream.unpipe(client);
    for (const undo of unfollow) undo();
  };

  const reading = readOpening(client, outlet, destination.port);
  const opening = outlet.whyNoTunnel
    ? await withDeadline(reading, { ms: NO_TUNNEL_MS, what: "Waiting" }).catch(() => undefined)
    : await reading;
  if (opening === null) return void upstream.end();
  if (opening === undefined || (forwarder && opening.protocol !== "http")) {
    tunnel.refuse({
      reason: outlet.whyNoTunnel ?? "The upstream proxy takes only plain HTTP for this port.",
    });
    return hangUp(client, opening?.protocol === "tls" ? DENIED_ALERT : undefined);
  }

  const { protocol, bytes, sentBytes } = opening;
  client.unshift(bytes.subarray(protocol === "other" ? sentBytes : 0));
  if (protocol === "other") return void client.pipe(upstream);
  if (protocol === "http") {
    takeOver();
    if (sentBytes > 0) upstream.destroy();
    return relayHttp(client, { tunnel, outlet, isTls: false });
  }
  try {
    if (sentBytes > 0) throw new HelloError("The TLS handshake is that of SSL 2, which names no host.");
    const hello = await readHello(client, destination.host);
    if (hello === null) return void client.destroy();
    if (!options.secrets?.attachedTo(destination).length) {
      return await passTls(client, upstream, hello, destination.host);
    }
    const secureContext = await (await proxyAuthority()).contextFor(destination.host);
    takeOver();
    client.unshift(hello);
    const server = { isServer: true, secureContext, ALPNProtocols: ["http/1.1"] };
    const secure = boundUnread(new TLSSocket(client as Socket, server), client);
    secure.on("error", () => secure.destroy()).on("close", () => client.destroy());
    relayHttp(secure, { tunnel, outlet, isTls: true });
  } catch (error) {
    if (!(error instanceof HelloError)) throw error;
    tunnel.refuse({ reason: error.message });
    takeOver();
    upstream.destroy();
    hangUp(client, DENIED_ALERT);
  }
}

/** Null when the client ends before it has shown its protocol. */
async function readOpening(
  client: Duplex,
  { stream, forwarder }: Outlet,
  port: number,
): Promise<Opening | null> {
  let bytes = Buffer.alloc(0);
  for (let chunk = await readChunk(client); chunk !== null; chunk = await readChunk(client)) {
    const sentBytes = forwarder ? 0 : bytes.length;
    bytes = Buffer.concat([bytes, chunk]);
    const protocol = protocolOf(bytes.toString("latin1", 0, MAX_OPENING_BYTES), port);
    if (protocol !== null) return { protocol, bytes, sentBytes };
    // No server acts on half a request line, and another protocol's client may be waiting for an answer.
    if (!forwarder) stream.write(chunk);
  }
  return null;
}

function protocolOf(start: string, port: number): Opening["protocol"] | null {
  if (TLS_START.test(start)) return "tls";
  // Plain HTTP/2 hides its host, and is for ports that someone listed by number, as for gRPC.
  if (start.startsWith(HTTP2_START) && port !== 80 && port !== 443) return "other";
  if (REQUEST_LINE.test(start)) return "http";
  if (!UNDECIDED.test(start)) return "other";
  return start.length < MAX_OPENING_BYTES ? null : "http";
}
