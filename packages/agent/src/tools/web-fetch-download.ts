import type { Socket } from "node:net";
import type { Destination, Egress } from "@nightjar/sandbox/contract";
import { buildConnector, Client, fetch, parseMIMEType, type Response } from "undici";

export const MAX_REDIRECTS = 10;

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, text/plain;q=0.9, */*;q=0.5",
  "user-agent": "Nightjar",
};

export interface Page {
  kind: "page";
  url: URL;
  status: number;
  /** Empty when the server named none. */
  mediaType: string;
  charset: string | undefined;
  bytes: Buffer;
  isCut: boolean;
}

export type Answer = Page | { kind: "elsewhere"; location: string } | { kind: "loop" };

interface DownloadOptions {
  egress: Egress;
  maxBytes: number;
  signal: AbortSignal;
}

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  const usualPort = protocol === "https:" ? 443 : 80;
  return { host: hostname.replace(/^\[|\]$|\.$/g, ""), port: port === "" ? usualPort : Number(port) };
}

function connectorFor(url: URL, { egress, signal }: DownloadOptions): buildConnector.connector {
  // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED in the worker's environment cannot switch it off.
  const startTls = buildConnector({ rejectUnauthorized: true, timeout: 0, allowH2: false });
  return (options, callback) => {
    egress.connect(destinationOf(url), signal).then(
      (stream) => {
        const socket = stream as Socket;
        // The client cannot close a socket that is still in its handshake.
        signal.addEventListener("abort", () => socket.destroy(), { once: true });
        if (url.protocol === "https:") startTls({ ...options, httpSocket: socket }, callback);
        else callback(null, socket);
      },
      (error: Error) => callback(error, null),
    );
  };
}

export async function readUpTo(
  body: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<Pick<Page, "bytes" | "isCut">> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(length, maxBytes)), isCut: length > maxBytes };
}

async function readPage(url: URL, response: Response, maxBytes: number): Promise<Page> {
  const parsed = parseMIMEType(response.headers.get("content-type") ?? "");
  const type = parsed === "failure" ? undefined : parsed;
  return {
    kind: "page",
    url,
    status: response.status,
    mediaType: type?.essence.slice(0, 100) ?? "",
    charset: type?.parameters.get("charset"),
    ...(await readUpTo(response.body, maxBytes)),
  };
}

/** Follows redirects within the origin only: another host or port has to be judged as a call of its own. */
export async function download(start: URL, options: DownloadOptions): Promise<Answer> {
  const { signal, maxBytes } = options;
  const dispatcher = new Client(start.origin, { connect: connectorFor(start, options) });
  try {
    let url = start;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
      const response = await fetch(url, { dispatcher, signal, redirect: "manual", headers: HEADERS });
      const location = REDIRECT_STATUSES.has(response.status) ? response.headers.get("location") : null;
      if (location === null) return await readPage(url, response, maxBytes);
      await response.body?.cancel();
      // Header values arrive as Latin-1, and servers send addresses in UTF-8.
      const address = Buffer.from(location, "latin1").toString();
      const target = URL.parse(address, url.href);
      if (target?.origin !== start.origin) return { kind: "elsewhere", location: target?.href ?? address };
      url = target;
    }
    return { kind: "loop" };
  } finally {
    await dispatcher.destroy();
  }
}
