import { Duplex } from "node:stream";

/**
 * A connection that sends only while the lease is held. A sandbox runs on while its worker is frozen, and what
 * it sent meanwhile must not go out when the worker wakes: a successor may have done the same by then.
 */
export function fenceConnection(upstream: Duplex, confirmHeld: () => Promise<void>): Duplex {
  const fenced = new Duplex({
    allowHalfOpen: upstream.allowHalfOpen,
    read: () => upstream.resume(),
    write(chunk: Buffer, _encoding, done): void {
      // A server that has said goodbye takes no more, and its last words are still to be read.
      confirmHeld().then(() => (upstream.writable ? upstream.write(chunk, done) : done()), done);
    },
    final(done): void {
      upstream.end(() => done());
    },
    destroy(error, done): void {
      upstream.destroy();
      done(error);
    },
  });
  upstream.on("data", (chunk: Buffer) => fenced.push(chunk) || upstream.pause());
  upstream.on("end", () => fenced.push(null));
  upstream.on("error", (error) => fenced.destroy(error));
  upstream.on("close", () => upstream.readableEnded || fenced.destroy());
  return fenced;
}
