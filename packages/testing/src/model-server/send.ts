import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { ScriptedError, ScriptedReply } from "./types.ts";
import { type Frame, MIDWAY, type Reply, type Wire } from "./wire.ts";

const KEEP_ALIVE_MS = 50;
const OVERLOADED: ScriptedError = { type: "overloaded_error", message: "Overloaded" };
const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export function errorFor(status: number, message = `Scripted HTTP ${status}`): ScriptedError {
  return { type: ERROR_TYPES[status] ?? "api_error", message };
}

export function sendDocument(
  response: ServerResponse,
  status: number,
  body: object | string,
  headers: ScriptedReply["headers"] = {},
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

export async function sendStream(response: ServerResponse, wire: Wire, reply: Reply): Promise<void> {
  const send = async (frames: Frame[]): Promise<void> => {
    for (const frame of frames) {
      if (frame === MIDWAY || response.destroyed) continue;
      response.write(frame, wire.binaryType ? "latin1" : "utf8");
      if (reply.eventDelayMs) await sleep(reply.eventDelayMs);
    }
  };
  const keepAliveUntil = async (release: Promise<unknown>): Promise<void> => {
    if (response.destroyed) return;
    const timer = setInterval(() => response.write(wire.keepAlive), KEEP_ALIVE_MS);
    await Promise.race([release, once(response, "close")]).finally(() => clearInterval(timer));
  };

  response.writeHead(200, { "content-type": wire.binaryType ?? "text/event-stream", ...reply.headers });
  await send(wire.opening(reply));
  if (reply.pingsOnly) return keepAliveUntil(new Promise(() => {}));

  const content = wire.content(reply);
  const midway = content.lastIndexOf(MIDWAY) + 1;
  await send(content.slice(0, midway));
  if (reply.hold) await keepAliveUntil(typeof reply.hold === "function" ? reply.hold() : reply.hold);

  if (reply.errorEvent)
    await send([wire.errorEvent(reply.errorEvent === true ? OVERLOADED : reply.errorEvent)]);
  else if (!reply.cut) await send([...content.slice(midway), ...wire.closing(reply)]);

  if (reply.cut === "reset") response.write(wire.keepAlive, () => response.destroy());
  else response.end();
}
