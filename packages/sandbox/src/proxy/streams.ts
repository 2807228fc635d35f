import { Duplex, type Readable } from "node:stream";
import type { TLSSocket } from "node:tls";

/** Far more than a handshake or a record takes. */
const MAX_UNREAD_TLS_BYTES = 256 * 1024;

const ignore = (): void => {};

/** Closing one in mid-speech resets the other. Otherwise the other may still read what was said. */
class End extends Duplex {
  other: End = this;
  #onRoom: (() => void) | undefined;

  /** An HTTP agent calls this on a connection that it uses again. */
  ref(): void {}

  override _read(): void {
    this.other.#release();
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: () => void): void {
    if (this.other.destroyed || chunk.length === 0 || this.other.push(chunk)) done();
    else this.#onRoom = done;
  }

  override _final(done: () => void): void {
    this.other.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const { other } = this;
    if (!this.writableFinished) other.destroy(resetError());
    else if (other.readableEnded) other.destroy();
    else other.once("end", () => other.destroy());
    other.#release();
    done(error);
  }

  #release(): void {
    const onRoom = this.#onRoom;
    this.#onRoom = undefined;
    onRoom?.();
  }
}

function resetError(): Error {
  return Object.assign(new Error("The connection was reset."), { code: "ECONNRESET" });
}

/** The two ends of a connection in memory. Node's `duplexPair` does not close as sockets do. */
export function connectedPair(): [Duplex, Duplex] {
  const [one, two] = [new End().on("error", ignore), new End().on("error", ignore)];
  one.other = two;
  two.other = one;
  return [one, two];
}

/** Hangs up after the last words have been passed on. */
export function hangUp(stream: Duplex, lastWords?: Uint8Array): void {
  if (lastWords && stream.writable) stream.write(lastWords);
  stream.end(() => stream.destroy());
}

/** Closes `follower` when `leader` closes, and in the same manner. Returns the function that undoes this. */
export function closeWith(leader: Duplex, follower: Duplex): () => void {
  const follow = (): void => (leader.readableEnded ? hangUp(follower) : void follower.destroy());
  leader.on("error", ignore).on("close", follow);
  return () => leader.off("close", follow);
}

/** After a bad record or a goodbye, Node's TLS keeps all that still arrives on `carrier`, and reads none of it. */
export function boundUnread(secure: TLSSocket, carrier: Duplex): TLSSocket {
  let readBytes = 0;
  let unreadBytes = 0;
  carrier.on("data", ({ length }: Buffer) => {
    unreadBytes = secure.bytesRead === readBytes ? unreadBytes + length : 0;
    readBytes = secure.bytesRead;
    if (unreadBytes > MAX_UNREAD_TLS_BYTES) carrier.destroy();
  });
  return secure;
}

/** Resolves at the first of the events, or when the stream closes. */
export function firstOf(stream: Readable, ...events: string[]): Promise<void> {
  const all = [...events, "close"];
  return new Promise((resolve) => {
    const settle = (): void => {
      for (const event of all) stream.off(event, settle);
      resolve();
    };
    for (const event of all) stream.on(event, settle);
    if (stream.destroyed) settle();
  });
}

/** The next bytes that come, or null at the end. */
export async function readChunk(stream: Readable): Promise<Buffer | null> {
  while (stream.readable) {
    const chunk: Buffer | null = stream.read();
    if (chunk !== null) return chunk;
    await firstOf(stream, "readable", "end");
  }
  return null;
}

/** Null when the stream ends first. */
export async function readExactly(stream: Readable, length: number): Promise<Buffer | null> {
  const whole = Buffer.alloc(length);
  for (let filled = 0; filled < length; ) {
    const chunk = await readChunk(stream);
    if (chunk === null) return null;
    const used = chunk.copy(whole, filled);
    if (used < chunk.length) stream.unshift(chunk.subarray(used));
    filled += used;
  }
  return whole;
}
