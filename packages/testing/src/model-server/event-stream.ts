/** AWS's binary framing: two lengths and their checksum, headers, a payload, and a checksum of it all. */
import { crc32 } from "node:zlib";

const STRING_TYPE = 7;
const FRAMING_BYTES = 16;

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function header(name: string, value: string): Buffer {
  return Buffer.from([
    name.length,
    ...Buffer.from(name),
    STRING_TYPE,
    0,
    value.length,
    ...Buffer.from(value),
  ]);
}

function withChecksum(...parts: Buffer[]): Buffer {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([bytes, uint32(crc32(bytes))]);
}

export function binaryFrame(type: string, fields: object, kind: "event" | "exception" = "event"): string {
  const headers = Buffer.concat([
    header(`:${kind}-type`, type),
    header(":content-type", "application/json"),
    header(":message-type", kind),
  ]);
  const payload = Buffer.from(JSON.stringify(fields));
  const prelude = withChecksum(
    uint32(FRAMING_BYTES + headers.length + payload.length),
    uint32(headers.length),
  );
  return withChecksum(prelude, headers, payload).toString("latin1");
}
