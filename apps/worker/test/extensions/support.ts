import { readFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import type { SeenRequest } from "@nightjar/testing/model-server";
import { SMALL_SERVER } from "../../../../packages/mcp/test/everything.ts";
import { call, textsOf } from "../harness.ts";
import { portOf } from "../network/support.ts";

type Handler = string | object;
export interface Heard {
  path: string;
  headers: IncomingHttpHeaders;
  input: Record<string, unknown>;
}

export const SMALL = { "small.mjs": readFileSync(SMALL_SERVER) };

export const on = (matcher: string, ...handlers: Handler[]) => ({
  matcher,
  hooks: handlers.map((handler) =>
    typeof handler === "string" ? { type: "command", command: handler } : handler,
  ),
});
export const prints = (output: object) => `echo '${JSON.stringify(output)}'`;
export const specific = (fields: object) => ({ hookSpecificOutput: fields });
export const hooksFile = (hooks: object) => ({ ".claude/settings.json": JSON.stringify({ hooks }) });
export const mcpFile = (mcpServers: object) => ({ ".mcp.json": JSON.stringify({ mcpServers }) });
export const mcp = (name: string, input: object = {}) => call("CallTool", { name: `mcp__${name}`, input });
export const search = (query: string, server?: string) => call("ToolSearch", { query, server });
export const allowing = (...ports: number[]) => ({
  sandbox: { network: { allowedDomains: ports.map((port) => `127.0.0.1:${port}`) } },
});

export function resultsOf({ model }: { model: { requests: SeenRequest[] } }): string[] {
  return textsOf(
    model.requests.findLast(({ tools }) => tools.length > 0),
    "tool",
  ).map((text) => text.trim());
}

/** Where `answer` gives nothing, it has answered itself or leaves the request hanging. */
export async function startReceiver(
  answer: (heard: Heard, response: ServerResponse) => object | undefined = () => ({}),
) {
  const heard: Heard[] = [];
  const port = await portOf(
    createServer(async (request, response) => {
      const one = {
        path: request.url ?? "",
        headers: request.headers,
        input: (await json(request)) as Heard["input"],
      };
      heard.push(one);
      const reply = answer(one, response);
      if (reply) response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
    }),
  );
  return { port, heard, url: `http://127.0.0.1:${port}` };
}
