import { createServer, type Socket } from "node:net";
import { breakOff, GUEST_LIMITS, SESSION_OPTIONS, SESSION_WINDOW_BYTES } from "@nightjar/guest";
import { describe, expect, test } from "vitest";
import type { Link } from "../../src/link/link.ts";
import type { LinkedSandbox } from "../../src/link/linked-sandbox.ts";
import { outputOf, type Subject, serve, sh, shareSandbox } from "../support.ts";

const CHUNK = Buffer.alloc(64 * 1024);
/** Only the stream of announcements. */
const IDLE_STREAMS = 1;

/** A command that runs `script` with `open()`, which resolves with a tunnel to the port. */
function withTunnels(port: number, script: string): string {
  return `node --input-type=module <<'END'
    import { once } from "node:events";
    import { request } from "node:http";
    const { hostname, port } = new URL(process.env.http_proxy);
    const open = async () => {
      const asking = request({ hostname, port, method: "CONNECT", path: "allowed.test:${port}", agent: false });
      const [, socket, head] = await once(asking.end(), "connect");
      socket.unshift(head);
      return socket;
    };
    const times = (count, work) => Promise.all(Array.from({ length: count }, work));
    ${script}\nEND`;
}

function pour(socket: Socket): void {
  while (socket.writable && socket.write(CHUNK));
  socket.once("drain", () => pour(socket));
}

export function describeLinkUnderLoad(subject: Subject): void {
  describe("the link under load", () => {
    const shared = shareSandbox(subject);
    const link = (): Link => (shared.sandbox as LinkedSandbox).link;

    test("survives thousands of cancels, and leaks no stream", async () => {
      for (let round = 0; round < 15; round++) {
        const streams = Array.from({ length: 200 }, () => link().open("/stat", 0));
        await Promise.all(
          streams.map((stream) => new Promise((done) => stream.on("response", done).on("close", done))),
        );
        for (const stream of streams) breakOff(stream);
      }
      expect(await outputOf(shared.sandbox, "echo alive")).toBe("alive");
      await expect.poll(() => link().openStreams).toBe(IDLE_STREAMS);
    });

    test("survives thousands of aborted downloads, and closes each at its server", async () => {
      const { port, sockets } = await serve(
        createServer((socket) => socket.resume().write("start")),
        shared,
      );
      const abort = "const socket = await open(); await once(socket, 'data'); socket.resetAndDestroy();";
      const script = `await times(25, async () => { for (let i = 0; i < 100; i++) { ${abort} } }); console.log("done");`;
      expect(await outputOf(shared.sandbox, withTunnels(port, script))).toBe("done");
      await expect.poll(() => [sockets.size, link().openStreams]).toEqual([0, IDLE_STREAMS]);
    });

    test("carries more downloads at once than it has tunnels", async () => {
      const { port } = await serve(
        createServer((socket) => socket.end(Buffer.alloc(300_000))),
        shared,
      );
      const download =
        "let bytes = 0; for await (const chunk of await open()) bytes += chunk.length; return bytes;";
      const script = `console.log(...new Set(await times(300, async () => { ${download} })));`;
      expect(await outputOf(shared.sandbox, withTunnels(port, script))).toBe("300000");
    });

    test("answers calls while every tunnel is taken, and stalled readers hold more than its window", async () => {
      const stalledCount = SESSION_WINDOW_BYTES / SESSION_OPTIONS.settings.initialWindowSize + 2;
      const { port, sockets } = await serve(createServer(), shared);
      const controller = new AbortController();
      const script = "setInterval(() => {}, 1000); await times(240, open);";
      const stalled = sh(shared.sandbox, withTunnels(port, script), { signal: controller.signal });
      await expect.poll(() => sockets.size).toBe(GUEST_LIMITS.tunnels);
      for (const socket of [...sockets].slice(0, stalledCount)) pour(socket);
      const sentBytes = (): number => [...sockets].reduce((sum, socket) => sum + socket.bytesWritten, 0);
      // The servers are held back in the end, so nothing on the way buffers without bound.
      const answersAtRest = async (): Promise<boolean> => {
        const before = sentBytes();
        return (
          (await outputOf(shared.sandbox, "sleep 0.2; echo alive")) === "alive" && sentBytes() === before
        );
      };
      await expect.poll(answersAtRest).toBe(true);
      expect(sockets.size).toBe(GUEST_LIMITS.tunnels);
      controller.abort();
      expect((await stalled).ending).toBe("aborted");
      await expect.poll(() => [sockets.size, link().openStreams]).toEqual([0, IDLE_STREAMS]);
    });
  });
}
