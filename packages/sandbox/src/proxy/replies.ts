import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex, Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import { type Header, headersOf, without } from "./headers.ts";
import type { Mask } from "./mask.ts";
import { closeWith } from "./streams.ts";

/** A websocket's message may end with a secret's first letters, and nothing may come after it. */
const UPGRADE_GRACE_BYTES = 3;
const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
  ["zstd", createZstdDecompress],
]);

/** What a reply is kept from showing. */
export interface Screening {
  mask: Mask;
  hasSecret: boolean;
  dropsCookies?: boolean;
}

function maskedHeaders(reply: IncomingMessage, mask: Mask): Header[] {
  return headersOf(reply).map(([name, value]) => [mask.text(name), mask.text(value)]);
}

/** The compressions to undo before a body can be searched, the last one applied first. */
function decodersFor({ headers }: IncomingMessage): Transform[] {
  const codings = `${headers["content-encoding"] ?? ""},${headers["transfer-encoding"] ?? ""}`.toLowerCase();
  const applied = (codings.match(/[^\s,]+/g) ?? []).filter((name) => !["identity", "chunked"].includes(name));
  const decoders = applied.flatMap((name) => DECODERS.get(name) ?? []);
  if (decoders.length < applied.length || applied.length > 2) {
    throw new Error("Its reply has an encoding that cannot be searched for secrets.");
  }
  return decoders.toReversed().map((create) => create());
}

export async function passReply(
  reply: IncomingMessage,
  response: ServerResponse,
  { mask, hasSecret, dropsCookies = false }: Screening,
): Promise<void> {
  const { statusCode = 502, statusMessage = "", headers } = reply;
  const isEmpty =
    response.req.method === "HEAD" || [204, 304].includes(statusCode) || headers["content-length"] === "0";
  // An upstream proxy's login comes back in its error pages. A download must keep its bytes.
  const isSearched = hasSecret || (!mask.isEmpty && statusCode >= 400);
  const decoders = isSearched && !isEmpty ? decodersFor(reply) : [];
  const isOutdated = (name: string): boolean =>
    (name === "transfer-encoding" && headers[name] === "chunked") ||
    (name === "accept-ranges" && hasSecret) ||
    (name === "set-cookie" && dropsCookies) ||
    (decoders.length > 0 && /^(content-(encoding|length)|transfer-encoding)$/.test(name));
  response.sendDate = false;
  const kept = without(maskedHeaders(reply, mask), isOutdated);
  response.writeHead(statusCode, mask.text(statusMessage), kept.flat()).flushHeaders();
  await pipeline([reply, ...decoders, ...(mask.isEmpty ? [] : [mask.stream()]), response]);
}

export function passUpgrade(
  reply: IncomingMessage,
  upstream: Duplex,
  client: Duplex,
  { mask, dropsCookies }: Screening,
): void {
  const lines = [
    `HTTP/1.1 101 ${mask.text(reply.statusMessage ?? "")}`,
    "Connection: Upgrade",
    `Upgrade: ${mask.text(reply.headers.upgrade ?? "")}`,
    ...without(maskedHeaders(reply, mask), (name) => name === "set-cookie" && dropsCookies === true).map(
      (header) => header.join(": "),
    ),
  ];
  client.write(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
  closeWith(client, upstream);
  pipeline(upstream, mask.stream(UPGRADE_GRACE_BYTES), client).catch(() => client.destroy());
  client.pipe(upstream);
}

/** Many clients show the status line and drop the body, so the message goes in both. */
export function sendFailure(response: ServerResponse, status: 403 | 502, message: string): void {
  if (response.headersSent || response.destroyed) return void response.destroy();
  const body = Buffer.from(`${message}\n`);
  const line = `${STATUS_CODES[status]}: ${message.replace(/[^ -~]/g, " ").slice(0, 500)}`;
  response.writeHead(status, line, {
    "Content-Type": "text/plain; charset=utf-8",
    "Content-Length": body.length,
  });
  response.end(body);
  // A client that is still uploading would not look at the answer.
  response.req.unpipe().resume();
}
