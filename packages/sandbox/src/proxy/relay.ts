import {
  Agent,
  type ClientRequest,
  createServer,
  type IncomingMessage,
  request,
  type ServerOptions,
  ServerResponse,
} from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { formatDestination, normalizeHost } from "../addresses.ts";
import { EgressRefusedError } from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { type Attached, attachSecrets, type Outgoing } from "./attach.ts";
import { startTls } from "./dial.ts";
import { type Header, headersOf, without } from "./headers.ts";
import { Mask } from "./mask.ts";
import { passReply, passUpgrade, type Screening, sendFailure } from "./replies.ts";
import type { Outlet } from "./route.ts";
import { boundUnread, hangUp } from "./streams.ts";
import type { Tunnel } from "./tunnel.ts";

const MAX_HEADER_BYTES = 128 * 1024;
/** By default Node drops headers past the thousandth and still obeys them, so a body could pass for a request. */
const EVERY_HEADER = 0;
const MAX_PIPELINED = 32;
/** After one of these, requests would pass unread. Declining is always open to a server. */
const UPGRADE_TO_HTTP = /\b(h2c?|http|tls)\b/i;
const BAD_REQUEST = Buffer.from("HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n");

/** A request's own `reusedSocket` is false when it had to wait for the socket. */
const usedSockets = new WeakSet<Socket>();

interface Relay {
  tunnel: Tunnel;
  /** Serves the first request, unless it has closed. */
  outlet: Outlet;
  isTls: boolean;
}

/** Keeps one connection to the tunnel's host, and makes another when the server has closed it. */
class TunnelAgent extends Agent {
  readonly #relay: Relay;
  #unused: Duplex | null;

  constructor(relay: Relay) {
    super({ keepAlive: true, maxSockets: 1 });
    this.#relay = relay;
    this.#unused = relay.outlet.stream;
  }

  override createConnection(
    _options: unknown,
    done?: (error: Error | null, stream: Duplex) => void,
  ): undefined {
    this.#open().then(
      (stream) => done?.(null, stream),
      (error: Error) => done?.(error, this.#relay.outlet.stream),
    );
  }

  // Node's own calls methods that only real sockets have.
  override keepSocketAlive(): boolean {
    return true;
  }

  async #open(): Promise<Duplex> {
    const { tunnel, isTls, outlet } = this.#relay;
    const unused = this.#unused?.readable ? this.#unused : null;
    this.#unused = null;
    const { stream, forwarder } = unused ? outlet : await tunnel.open();
    if (forwarder !== outlet.forwarder) throw new Error("The upstream proxy changed its mind about tunnels.");
    if (isTls) return boundUnread(await startTls(stream, tunnel.destination.host, tunnel.closed), stream);
    stream.allowHalfOpen = false;
    return stream;
  }
}

/** Reads each request, and sends it anew, so that the server cannot find a request where the proxy saw none. */
export function relayHttp(client: Duplex, relay: Relay): void {
  const { tunnel } = relay;
  const agent = new TunnelAgent(relay);
  let waitingCount = 0;
  const serve = (incoming: IncomingMessage, response: ServerResponse, isUpgrade: boolean): void => {
    if (++waitingCount > MAX_PIPELINED) return void client.destroy();
    response.on("close", () => waitingCount--);
    // The guest stops reading a connection that asks for an upgrade, so later requests could be for any host.
    if (incoming.headers.upgrade) response.shouldKeepAlive = false;
    exchange({ ...relay, agent }, incoming, response, isUpgrade).catch((error: unknown) => {
      if (error instanceof EgressRefusedError) return sendFailure(response, 403, error.message);
      const where = formatDestination(tunnel.destination);
      sendFailure(response, 502, `Nightjar could not reach ${where}: ${messageOf(error)}`);
    });
  };
  const serveLast = (incoming: IncomingMessage, socket: Duplex, head: Buffer): void => {
    socket.unshift(head);
    const response = new ServerResponse(incoming);
    response.shouldKeepAlive = false;
    // It throws when an earlier request is still being answered.
    if (waitingCount > 0) return void socket.destroy();
    response.assignSocket(socket as Socket);
    socket.on("drain", () => response.emit("drain"));
    response.on("finish", () => hangUp(socket));
    serve(incoming, response, true);
  };
  const options: ServerOptions = {
    maxHeaderSize: MAX_HEADER_BYTES,
    requireHostHeader: false,
    keepAliveTimeout: 0,
    shouldUpgradeCallback: ({ headers }) => !UPGRADE_TO_HTTP.test(headers.upgrade ?? ""),
  };
  // Without half-open, a client that closes its side after asking would get no answer.
  Object.assign(createServer(options), { httpAllowHalfOpen: true, maxHeadersCount: EVERY_HEADER })
    .on("request", (incoming, response) => serve(incoming, response, false))
    // Node would answer an odd `Expect` by itself, and that answer would not be counted as waiting.
    .on("checkExpectation", (incoming, response) => serve(incoming, response, false))
    .on("upgrade", serveLast)
    .on("connect", serveLast)
    .on("clientError", ({ code = "" }: NodeJS.ErrnoException) => {
      const isMalformed = code.startsWith("HPE_") && code !== "HPE_INVALID_EOF_STATE" && client.writable;
      if (isMalformed) tunnel.refuse({ reason: "The request is not well-formed HTTP/1." });
      if (isMalformed && waitingCount === 0) hangUp(client, BAD_REQUEST);
      else client.destroy();
    })
    .emit("connection", client);
  client.resume();
}

async function exchange(
  relay: Relay & { agent: Agent },
  incoming: IncomingMessage,
  response: ServerResponse,
  isUpgrade: boolean,
): Promise<void> {
  const { tunnel, agent, outlet } = relay;
  const prepared = await prepare(relay, checkRequest(tunnel, incoming, isUpgrade));
  const { path, headers, body, mask } = prepared;
  // The client left while its body was being read.
  if (response.destroyed) return;
  const connection: Header[] = isUpgrade
    ? [
        ["Connection", "Upgrade"],
        ["Upgrade", incoming.headers.upgrade ?? ""],
      ]
    : [["Connection", response.shouldKeepAlive ? "keep-alive" : "close"]];
  const outgoing = request({
    agent,
    method: incoming.method,
    path,
    headers: [...headers, ...connection].flat(),
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  outgoing.maxHeadersCount = EVERY_HEADER;
  response.on("close", () => response.writableFinished || outgoing.destroy());
  if (body) outgoing.end(body);
  else upload(incoming, outgoing);
  const [reply, upgraded] = await replyTo(outgoing, response).catch((error: unknown) => {
    throw new Error(mask.text(messageOf(error)));
  });
  try {
    if (outlet.forwarder && reply.statusCode === 407) {
      throw tunnel.refuse({ reason: outlet.forwarder.refusal(407).message });
    }
    if (upgraded && !isUpgrade) throw new Error("The server switched protocols unasked.");
    if (upgraded) return passUpgrade(reply, upgraded, incoming.socket, prepared);
    await passReply(reply, response, prepared);
    // A server that says it will close may take its time over that.
    if (!outgoing.shouldKeepAlive) outgoing.destroy();
  } catch (error) {
    // The next request would wait for ever behind a reply that nobody reads.
    (upgraded ?? outgoing).destroy();
    throw error;
  }
}

/** A server may answer before it has the whole body, while many clients read nothing until they have sent it. */
function upload(incoming: IncomingMessage, outgoing: ClientRequest): void {
  outgoing.on("socket", (socket) => {
    // Node stops passing this on once the reply is whole.
    const passOn = (): boolean => outgoing.emit("drain");
    socket.on("drain", passOn);
    outgoing.on("close", () => socket.off("drain", passOn));
  });
  incoming.pipe(outgoing).on("close", () => incoming.unpipe().resume());
}

function replyTo(outgoing: ClientRequest, response: ServerResponse): Promise<[IncomingMessage, Duplex?]> {
  let isReused = false;
  outgoing.on("socket", (socket) => {
    isReused = usedSockets.has(socket);
    usedSockets.add(socket.resume());
  });
  return new Promise((resolve, reject) => {
    outgoing.on("response", (reply) => resolve([reply]));
    outgoing.on("upgrade", (reply, stream, head) => {
      stream.unshift(head);
      resolve([reply, stream]);
    });
    outgoing.on("error", (error: NodeJS.ErrnoException) => {
      // The server closed an idle connection. Clients ask again when they see that for themselves.
      if (isReused && error.code === "ECONNRESET") response.destroy();
      reject(error);
    });
  });
}

function checkRequest(tunnel: Tunnel, incoming: IncomingMessage, isUpgrade: boolean): Outgoing {
  const { host } = tunnel.destination;
  const { method = "", url = "", headersDistinct } = incoming;
  const [, authority, rest = ""] = /^(?:\w+:\/\/([^/?#]*))?(.*)$/s.exec(url) ?? [];
  const target = authority === undefined ? rest : rest.replace(/^\/?/, "/");
  if (method === "CONNECT") throw tunnel.refuse({ reason: "It cannot serve as a proxy to other hosts." });
  if (!target.startsWith("/") && target !== "*") {
    throw tunnel.refuse({ reason: "The request's target is not a path." });
  }
  const named = [...(headersDistinct.host ?? []), ...(authority === undefined ? [] : [authority])];
  const other = named.find((name) => normalizeHost(name.replace(/:\d*$/, "")) !== host);
  if (other !== undefined) {
    throw tunnel.refuse({ reason: `The request names ${JSON.stringify(other.slice(0, 255))}, not ${host}.` });
  }
  const headers = headersOf(incoming);
  const framing = incoming.headers["transfer-encoding"] ?? incoming.headers["content-length"];
  // Node would send an empty body in chunks, which some servers refuse.
  if (!framing && ["POST", "PUT", "PATCH"].includes(method)) headers.push(["Content-Length", "0"]);
  return { method, target, headers, isUpgrade, hasBody: (framing ?? "0") !== "0", body: incoming };
}

async function prepare(
  { tunnel, outlet: { forwarder }, isTls }: Relay,
  outgoing: Outgoing,
): Promise<Screening & Pick<Attached, "headers" | "body"> & { path: string }> {
  const { destination, options, route } = tunnel;
  const ruling = options.rule(destination);
  if (!ruling.allowed) throw tunnel.refuse({ outcome: "refused", reason: ruling.reason, rule: ruling.rule });
  if (route.whyPrivate !== null && !ruling.allowPrivate) {
    throw tunnel.refuse({ outcome: "private", reason: route.whyPrivate });
  }
  const secrets = options.secrets?.attachedTo(destination) ?? [];
  const hasSecret = secrets.length > 0;
  const mayGoBare = ruling.allowPrivate && route.isInternal && destination.port !== 443;
  const { echoes, ...attached }: Attached = hasSecret
    ? await attachSecrets(tunnel, secrets, outgoing, isTls || mayGoBare)
    : { headers: outgoing.headers, echoes: [] };
  const authority = formatDestination(destination).replace(isTls ? /:443$/ : /:80$/, "");
  const headers: Header[] = [["Host", authority], ...without(attached.headers, (name) => name === "host")];
  const login = forwarder?.authorization;
  if (login) headers.push(["Proxy-Authorization", login]);
  // A proxy's error page can quote the request.
  const mask = new Mask(login ? [...echoes, login, encodeURIComponent(login)] : echoes);
  const path = forwarder ? `http://${authority}${outgoing.target.replace(/^\*$/, "")}` : outgoing.target;
  return { ...attached, path, headers, mask, hasSecret };
}
