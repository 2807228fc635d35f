import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Dial, Watch } from "./wire.ts";

/** A server can make the client send, as with pings, so requests count towards its limit too. */
const REQUEST_BYTES = 16 * 1024;
const NOT_OFFERED = 405;
const NOT_SIGNED_IN = [401, 403];

function watched(body: ReadableStream<Uint8Array>, watch: Watch): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read().catch((error: unknown) => {
        watch.lose("Its connection broke off.");
        throw error;
      });
      if (done) controller.close();
      else if (watch.spend(value.length)) controller.enqueue(value);
      else controller.error(new Error("The server sent too much."));
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

/** The SDK would wait out a call's whole timeout on a connection that has broken. */
function watchedFetch(fetch: FetchLike, watch: Watch): FetchLike {
  return async (url, init) => {
    watch.spend(REQUEST_BYTES);
    const response = await fetch(url, init).catch((error: Error) => {
      watch.lose(error.message);
      throw error;
    });
    const { body, status, statusText, headers } = response;
    if (NOT_SIGNED_IN.includes(status)) {
      watch.lose(
        `It answered with status ${status}. An admin can store a credential for it on the repo's page.`,
      );
    }
    return new Response(body && watched(body, watch), { status, statusText, headers });
  };
}

/** `fetch` must not follow redirects: the SDK does so itself, and only within the origin. */
export function dialRemote(type: "http" | "sse", url: URL, fetch: FetchLike): Dial {
  return (watch) => {
    const send = watchedFetch(fetch, watch);
    if (type === "sse") {
      const transport = new SSEClientTransport(url, { fetch: send });
      // A stream that came back by itself would be a new session, which nobody has initialised.
      transport.onerror = (error) => {
        if (error instanceof SseError) watch.lose(error.code ? error.message : "Its event stream ended.");
      };
      return transport;
    }
    // With no stream held open for the server's own notices, a session outlasts the task's waits.
    const opensStream = ({ method, headers }: RequestInit = {}): boolean =>
      method === "GET" && !new Headers(headers).has("last-event-id");
    return new StreamableHTTPClientTransport(url, {
      fetch: async (to, init) =>
        opensStream(init) ? new Response(null, { status: NOT_OFFERED }) : send(to, init),
    });
  };
}
