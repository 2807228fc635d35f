import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { type Dial, dialStdio, McpServer } from "../src/index.ts";

export function dialNode(...args: string[]): Dial {
  return dialStdio(async ({ stdin, onOutput, signal }) => {
    const child = spawn(process.execPath, args);
    signal.addEventListener("abort", () => child.kill("SIGKILL"));
    Readable.from(stdin).pipe(child.stdin.on("error", () => {}));
    child.stdout.on("data", onOutput);
    const [[exitCode], stderr] = await Promise.all([once(child, "close"), text(child.stderr)]);
    return { exitCode, stderr };
  });
}

export function serverAt(dial: Dial, startMs?: number) {
  const server = new McpServer("it", { version: "0" });
  onTestFinished(() => server.close());
  const visit = { dial: async () => dial, onStarted() {}, signal: new AbortController().signal, startMs };
  return {
    list: () => server.list(visit),
    call: (tool: string, input = {}, timeoutMs = 60_000) =>
      server.call(`mcp__it__${tool}`, input, { ...visit, timeoutMs }),
  };
}
