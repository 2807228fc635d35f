import { addAbortSignal, Duplex, type Readable, type Writable } from "node:stream";

const ABORTED = AbortSignal.abort();
const ignore = (): void => {};

/**
 * Joins two streams into one that only ever closes, and never fails.
 * Under HTTP/2, `Duplex.from` or a failed write throws an uncaught assertion when the other end exits early.
 */
export function joinStreams(input: Readable, output: Writable, readAheadBytes?: number): Duplex {
  const joined = new Duplex({
    readableHighWaterMark: readAheadBytes,
    read: () => input.resume(),
    write: (chunk, _encoding, done) => output.write(chunk, () => done()),
    writev: (parts, done) => output.write(Buffer.concat(parts.map(({ chunk }) => chunk)), () => done()),
    destroy: (_error, done) => {
      input.destroy();
      output.destroy();
      done(null);
    },
  });
  input.on("data", (chunk: Buffer) => {
    if (!joined.push(chunk)) input.pause();
  });
  const close = (): void => void joined.destroy();
  input.on("error", close).on("close", close);
  output.on("error", close);
  return joined;
}

/** Copies both ways. Each direction ends by itself, and a side that breaks off takes the other with it. */
export function splice(left: Duplex, right: Duplex): void {
  for (const [from, to] of [
    [left, right],
    [right, left],
  ] as const) {
    from.on("error", () => breakOff(to));
    from.on("close", () => {
      // After an orderly end, a reset would cost a slow reader what it has not read yet.
      if (from.readableEnded) to.unpipe(from).resume();
      else breakOff(to);
    });
    from.pipe(to);
  }
}

/**
 * Ends a socket or an HTTP/2 stream at once. An abort reaches an HTTP/2 peer as CANCEL and nothing else:
 * `destroy` would tell it that all went well, and `close` would first end the stream in order.
 */
export function breakOff(stream: Duplex): void {
  addAbortSignal(ABORTED, stream.on("error", ignore));
}
