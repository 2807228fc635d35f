import { PassThrough } from "node:stream";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { MCP_LIMITS } from "./limits.ts";
import type { Dial } from "./wire.ts";

const MAX_STDERR_CHARS = 2000;
/** What it costs to find that a line is no message. */
const STRAY_LINE_BYTES = 1024;

export interface ProgramStreams {
  stdin: AsyncIterable<Uint8Array>;
  onOutput(chunk: Buffer): void;
  /** Aborting ends the program. */
  signal: AbortSignal;
}

/** Resolves when the program has ended. */
export type RunProgram = (streams: ProgramStreams) => Promise<{ exitCode: number | null; stderr: string }>;

export function dialStdio(runProgram: RunProgram): Dial {
  return (watch) => {
    const stdin = new PassThrough();
    const ending = new AbortController();
    const lines = new ReadBuffer({ maxBufferSize: 2 * MCP_LIMITS.replyBytes });

    function onOutput(chunk: Buffer): void {
      if (!watch.spend(chunk.length)) return;
      for (let unread: Buffer | null = chunk; !ending.signal.aborted; unread = null) {
        try {
          if (unread) lines.append(unread);
          const message = lines.readMessage();
          if (!message) return;
          transport.onmessage?.(message);
        } catch {
          // Many servers print a banner or their log among the messages.
          watch.spend(STRAY_LINE_BYTES);
        }
      }
    }

    const transport: Transport = {
      async start() {
        runProgram({ stdin, onOutput, signal: ending.signal }).then(
          ({ exitCode, stderr }) => {
            const how = exitCode === null ? "It was ended." : `It exited with code ${exitCode}.`;
            watch.lose(`${how}\n${stderr.slice(-MAX_STDERR_CHARS)}`.trim());
          },
          (error: Error) => watch.lose(error.message),
        );
      },
      async send(message) {
        if (stdin.writable) stdin.write(serializeMessage(message));
      },
      async close() {
        stdin.end();
        ending.abort();
        transport.onclose?.();
      },
    };
    return transport;
  };
}
