import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { ClientAgent } from "./client-agent.ts";
import { type Connections, ProxyRefusal } from "./connections.ts";
import { breakOff, splice } from "./duplex.ts";

/** Fixed, because tools write it into their settings, and those outlive a sandbox. */
const PROXY = new URL("http://127.0.0.1:17470");
const MAX_HEADER_BYTES = 128 * 1024;
const HOP_HEADERS = new Set([
  "connection",
  "keep-alive",
  "proxy-connection",
  "proxy-authorization",
  "expect",
]);

interface Target {
  host: string;
  port: number;
  path: string;
}

/** Resolves with the proxy's URL once it listens. */
export async function startProxy(connections: Connections): Promise<URL> {
  const open = async (incoming: IncomingMessage): Promise<[Duplex, string]> => {
    const { host, port, path } = parseTarget(incoming);
    return [await connections.open(host, port), path];
  };
  const tunnel = (incoming: IncomingMessage, client: Duplex, head: Buffer): void => {
    client.on("error", () => client.destroy());
    open(incoming).then(
      ([upstream, path]) => {
        if (client.destroyed) return breakOff(upstream);
        if (incoming.method === "CONNECT") client.write("HTTP/1.1 200 Connection established\r\n\r\n");
        else upstream.write(Buffer.from(upgradeRequest(incoming, path), "latin1"));
        if (head.length > 0) upstream.write(head);
        splice(client, upstream);
      },
      (refusal: ProxyRefusal) => client.resume().end(refusalResponse(refusal)),
    );
  };
  const agents = new WeakMap<Duplex, ClientAgent>();
  const server = createServer(
    { requestTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES },
    (incoming, response) => {
      const agent = agents.get(incoming.socket) ?? new ClientAgent(connections, incoming.socket);
      agents.set(incoming.socket, agent);
      try {
        forward(incoming, response, agent);
      } catch (error) {
        fail(response, error as Error);
      }
    },
  );
  server.on("connect", tunnel).on("upgrade", tunnel);
  await once(server.listen(Number(PROXY.port), PROXY.hostname), "listening");
  return PROXY;
}

function parseTarget({ method, url = "" }: IncomingMessage): Target {
  const absolute = method === "CONNECT" ? `http://${url}` : url;
  const parsed = URL.parse(absolute);
  if (parsed?.protocol !== "http:" && parsed?.protocol !== "ws:") {
    throw new ProxyRefusal(400, "This is Nightjar's proxy. Send it CONNECT, or a whole http:// URL.");
  }
  // Taken as written: parsing would resolve dots and change escapes.
  const path = absolute.replace(/^\w+:\/\/[^/?]*\/?/, "/");
  return { host: parsed.hostname, port: Number(parsed.port || 80), path };
}

function forward(incoming: IncomingMessage, response: ServerResponse, agent: ClientAgent): void {
  const { host, port, path } = parseTarget(incoming);
  const outgoing = request({
    agent,
    host,
    // As a number, 0 would become 80.
    port: String(port),
    method: incoming.method,
    path,
    headers: [...endToEndHeaders(incoming), "Connection", response.shouldKeepAlive ? "keep-alive" : "close"],
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  // After a whole exchange this does nothing, and the connection stays.
  response.on("close", () => outgoing.destroy());
  outgoing.on("error", (error) => {
    // The server closed an idle connection. Clients ask again when they see that for themselves.
    if (outgoing.reusedSocket && !response.headersSent) response.destroy();
    else fail(response, error);
  });
  outgoing.on("response", (reply) => {
    reply.on("error", () => response.destroy());
    // Left to itself, Node sends chunks only to a client that can read them.
    const framing = reply.headers["transfer-encoding"] === "chunked" ? "transfer-encoding" : undefined;
    const headers = endToEndHeaders(reply, framing);
    try {
      response.sendDate = false;
      response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headers).flushHeaders();
      reply.pipe(response);
    } catch {
      // Node's parser accepts statuses and headers that its server refuses to send.
      response.destroy();
    }
  });
  // A server may refuse an upload early, while many clients read nothing until they have sent it all.
  incoming.pipe(outgoing).on("close", () => incoming.unpipe().resume());
}

function endToEndHeaders({ rawHeaders }: IncomingMessage, alsoWithout?: string): string[] {
  return rawHeaders.filter((_, index) => {
    const name = rawHeaders[index & ~1]?.toLowerCase() ?? "";
    return !HOP_HEADERS.has(name) && name !== alsoWithout;
  });
}

function upgradeRequest(incoming: IncomingMessage, path: string): string {
  const fields = [...endToEndHeaders(incoming), "Connection", "Upgrade"];
  const headers = fields.map((field, index) => (index % 2 === 0 ? `${field}: ` : `${field}\r\n`)).join("");
  return `${incoming.method} ${path} HTTP/1.1\r\n${headers}\r\n`;
}

function fail(response: ServerResponse, error: Error): void {
  if (response.headersSent) {
    if (!response.writableEnded) response.destroy();
    return;
  }
  const refusal = error instanceof ProxyRefusal ? error : new ProxyRefusal(502, error.message);
  response.writeHead(refusal.status, statusText(refusal), { "Content-Type": "text/plain; charset=utf-8" });
  response.end(`${refusal.message}\n`);
}

function refusalResponse(refusal: ProxyRefusal): string {
  const body = `${refusal.message}\n`;
  return [
    `HTTP/1.1 ${refusal.status} ${statusText(refusal)}`,
    "Content-Type: text/plain; charset=utf-8",
    `Content-Length: ${Buffer.byteLength(body)}`,
    "Connection: close",
    "",
    body,
  ].join("\r\n");
}

/** Many clients show the status line and drop the body, so the reason goes in both. */
function statusText({ status, message }: ProxyRefusal): string {
  return `${STATUS_CODES[status]}: ${message.replace(/[^ -~]/g, " ").slice(0, 500)}`;
}
