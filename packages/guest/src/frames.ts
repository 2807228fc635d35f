import type { Writable } from "node:stream";
import { FRAME, GUEST_LIMITS } from "./wire.ts";

// A kind, three spare bytes and a length: the same layout as Docker's attach stream, so one reader serves both.
const HEADER_BYTES = 8;
const LENGTH_OFFSET = 4;
const DATA_FRAME_BYTES = 256 * 1024;

export interface Frame {
  kind: number;
  payload: Buffer;
}

export function encodeFrame(kind: number, payload: Uint8Array): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt8(kind);
  header.writeUInt32BE(payload.length, LENGTH_OFFSET);
  return Buffer.concat([header, payload]);
}

export function jsonFrame(value: unknown, kind: number = FRAME.json): Buffer {
  return encodeFrame(kind, Buffer.from(JSON.stringify(value)));
}

/** Resolves once the stream can take more, or is closed. */
export async function writeData(stream: Writable, bytes: Uint8Array): Promise<void> {
  for (let start = 0; start < bytes.length && stream.writable; start += DATA_FRAME_BYTES) {
    const frame = encodeFrame(FRAME.data, bytes.subarray(start, start + DATA_FRAME_BYTES));
    if (!stream.write(frame)) await drained(stream);
  }
}

function drained(stream: Writable): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      stream.off("drain", done).off("close", done);
      resolve();
    };
    stream.on("drain", done).on("close", done);
  });
}

/** Throws for a frame over the limit before buffering it, and for a source that ends inside a frame. */
export async function* readFrames(
  source: AsyncIterable<Buffer> | Iterable<Buffer>,
  maxPayloadBytes: number = GUEST_LIMITS.frameBytes,
): AsyncGenerator<Frame> {
  let chunks: Buffer[] = [];
  let heldBytes = 0;
  let neededBytes = HEADER_BYTES;
  for await (const chunk of source) {
    chunks.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes < neededBytes) continue;
    let held = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    for (;;) {
      const payloadBytes = held.length < HEADER_BYTES ? 0 : held.readUInt32BE(LENGTH_OFFSET);
      if (payloadBytes > maxPayloadBytes) throw new Error(`A frame of ${payloadBytes} bytes is too long.`);
      neededBytes = HEADER_BYTES + payloadBytes;
      if (held.length < neededBytes) break;
      yield { kind: held.readUInt8(), payload: held.subarray(HEADER_BYTES, neededBytes) };
      held = held.subarray(neededBytes);
    }
    chunks = held.length > 0 ? [held] : [];
    heldBytes = held.length;
  }
  if (heldBytes > 0) throw new Error("The stream ended inside a frame.");
}
