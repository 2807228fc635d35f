import { PassThrough } from "node:stream";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

import type { Dial } from "./wire.ts";

const MAX_STDERR_CHARS = 2000;
/** Each line and chunk counts for this much more, since a flood of short ones costs time beyond its size. */
const PIECE_BYTES = 512;

interface ProgramStreams {
  stdin: AsyncIterable<Uint8Array>;
  onOutput(chunk: Buffer): void;
  /** Aborting ends the program. */
  signal: AbortSignal;
}

/** Resolves when the program has ended. */
type RunProgram = (streams: ProgramStreams) => Promise<{ exitCode: number | null; stderr: string }>;

export function dialStdio(runProgram: RunProgram): Dial {
  return (watch) => {
    const stdin = new PassThrough();
    const ending = new AbortController();
    // The SDK's own buffer copies all that it holds for each chunk, which takes seconds for a long line.
    let pieces: Buffer[] = [];

    function onLine(line: string): void {
      try {
        transport.onmessage?.(deserializeMessage(line));
      } catch {
        // Many servers print a banner or their log among the messages.
      }
    }

    function onOutput(chunk: Buffer): void {
      let rest = chunk;
      while (watch.spend(PIECE_BYTES)) {
        const end = rest.indexOf("\n");
        const piece = end === -1 ? rest : rest.subarray(0, end);
        if (!watch.spend(piece.length)) break;
        pieces.push(piece);
        if (end === -1) return;
        onLine(Buffer.concat(pieces).toString());
        [pieces, rest] = [[], rest.subarray(end + 1)];
      }
      pieces = [];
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
