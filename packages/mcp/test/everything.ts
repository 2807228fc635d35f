import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { freePort } from "@nightjar/testing/stack-ports";
import { onTestFinished } from "vitest";

export const EVERYTHING = fileURLToPath(
  import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"),
);
export const SMALL_SERVER = fileURLToPath(new URL("small-server.mjs", import.meta.url));

/** The MCP project's own sample server, until the test ends. */
export async function startEverything(type: "http" | "sse", atPort?: number) {
  const port = atPort ?? (await freePort());
  const child = spawn(process.execPath, [EVERYTHING, type === "sse" ? "sse" : "streamableHttp"], {
    env: { PORT: `${port}` },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  async function stop() {
    child.kill("SIGKILL");
    await exited;
  }
  onTestFinished(stop);
  await new Promise((resolve) =>
    child.stderr.on("data", (text) => `${text}`.includes(`port ${port}`) && resolve(0)),
  );
  return { port, stop, url: `http://127.0.0.1:${port}/${type === "sse" ? "sse" : "mcp"}` };
}
