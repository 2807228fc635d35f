import { Transform } from "node:stream";

const STAR = 0x2a;

/** Overwrites values with as many stars, so that lengths and offsets stay true. */
export class Mask {
  readonly #values: Buffer[];

  constructor(values: string[]) {
    this.#values = [...new Set(values)].map((value) => Buffer.from(value));
  }

  get isEmpty(): boolean {
    return this.#values.length === 0;
  }

  /** For headers, whose bytes Node gives as Latin-1. */
  text(text: string): string {
    const bytes = Buffer.from(text, "latin1");
    return this.#cover(bytes, Buffer.from(bytes)).toString("latin1");
  }

  /**
   * Holds back only an ending that could be the start of a value, so that streamed replies keep flowing. An
   * ending of up to `graceBytes` goes out all the same, for protocols where nothing may follow a message.
   */
  stream(graceBytes = 0): Transform {
    let open: Buffer = Buffer.alloc(0);
    let held: Buffer = Buffer.alloc(0);
    return new Transform({
      transform: (chunk: Buffer, _encoding, done): void => {
        const bytes = Buffer.concat([open, chunk]);
        const sentBytes = open.length - held.length;
        const covered = this.#cover(bytes, Buffer.concat([open.subarray(0, sentBytes), held, chunk]));
        const openBytes = Math.max(0, ...this.#values.map((value) => overlap(bytes, value)));
        const cut = Math.max(sentBytes, bytes.length - (openBytes > graceBytes ? openBytes : 0));
        open = bytes.subarray(bytes.length - openBytes);
        held = covered.subarray(cut);
        done(null, covered.subarray(sentBytes, cut));
      },
      flush: (done): void => done(null, held),
    });
  }

  /** It searches the bytes as they came, since values can overlap. */
  #cover(bytes: Buffer, target: Buffer): Buffer {
    for (const value of this.#values) {
      for (let at = bytes.indexOf(value); at >= 0; at = bytes.indexOf(value, at + 1)) {
        target.fill(STAR, at, at + value.length);
      }
    }
    return target;
  }
}

/** The length of the longest ending of `bytes` that starts `value` without being all of it. */
function overlap(bytes: Buffer, value: Buffer): number {
  const first = value.subarray(0, 1);
  const earliest = Math.max(0, bytes.length - value.length + 1);
  for (let at = bytes.indexOf(first, earliest); at >= 0; at = bytes.indexOf(first, at + 1)) {
    if (value.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0) return bytes.length - at;
  }
  return 0;
}
