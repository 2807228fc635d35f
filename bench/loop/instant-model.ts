import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Call {
  name: string;
  input: object;
}

export interface Request {
  arrivedAt: number;
  /** From the end of the reply before. Null for the first request, and around a compaction. */
  gapMs: number | null;
  body: Buffer;
}

interface Scene {
  calls: Call[];
  onRequest(request: Request, step: number): void;
}

export interface InstantModel extends AsyncDisposable {
  url: string;
  /** Answers the next requests with one call each, and then with a last word. One conversation at a time. */
  play(scene: Scene): void;
  /** Since the last `play`. */
  readonly compactions: number;
}

const CHARS_PER_TOKEN = 4;

function eventStream(call: Call | undefined, id: string, requestBytes: number): string {
  const invoked = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = invoked
    ? { tool_calls: [{ index: 0, id, type: "function", function: invoked }] }
    : { content: "Done." };
  const usage = { prompt_tokens: Math.ceil(requestBytes / CHARS_PER_TOKEN), completion_tokens: 20 };
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage },
  ];
  return `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`;
}

/** Chat Completions that parses nothing, unlike the tests' server, so that the times are the client's alone. */
export async function startInstantModel(): Promise<InstantModel> {
  let scene: Scene = { calls: [], onRequest: () => {} };
  let step = 0;
  let compactions = 0;
  let repliedAt: number | null = null;
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const arrivedAt = performance.now();
    const isSummary = !body.includes('"tools":[');
    if (isSummary) compactions++;
    else scene.onRequest({ arrivedAt, gapMs: repliedAt && arrivedAt - repliedAt, body }, step);
    const reply = eventStream(isSummary ? undefined : scene.calls[step++], `call_${step}`, body.length);
    response.writeHead(200, { "content-type": "text/event-stream" });
    repliedAt = isSummary ? null : performance.now();
    response.end(reply);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    play(next: Scene): void {
      [scene, step, compactions, repliedAt] = [next, 0, 0, null];
    },
    get compactions(): number {
      return compactions;
    },
    async [Symbol.asyncDispose](): Promise<void> {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
