import { Duplex, type Readable, type Writable } from "node:stream";

/**
 * Joins two streams into one that only ever closes, and never fails.
 * Under HTTP/2, `Duplex.from` or a failed write throws an uncaught assertion when the other end exits early.
 */
export function joinStreams(input: Readable, output: Writable): Duplex {
  const joined = new Duplex({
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
    from.on("aborted", () => breakOff(from));
    from.on("close", () => {
      if (!from.readableEnded) return breakOff(to);
      // What was read is still delivered, but nothing can be sent back any more.
      to.end(() => breakOff(to));
    });
    from.pipe(to);
  }
}

/** Ends a socket or an HTTP/2 stream at once. `destroy` alone would tell an HTTP/2 peer that all went well. */
export function breakOff(stream: Duplex): void {
  const CANCEL = 8;
  if ("rstCode" in stream && "close" in stream && typeof stream.close === "function") stream.close(CANCEL);
  stream.destroy();
}
