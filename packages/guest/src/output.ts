import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { GUEST_LIMITS } from "./wire.ts";

const { outputEndBytes, spillBytes, spillFiles } = GUEST_LIMITS;

/** Keeps the head and tail of what a command prints, and spills long output to a file. */
export class OutputBuffer {
  readonly #spillDir: string;
  /** Runs across `take`, so that a character split between two reads stays whole. */
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #totalBytes = 0;
  #spill: Spill | null = null;

  constructor(spillDir: string) {
    this.#spillDir = spillDir;
  }

  add(chunk: Buffer): void {
    this.#totalBytes += chunk.length;
    if (this.#spill === null) {
      this.#head = Buffer.concat([this.#head, chunk]);
      if (this.#totalBytes <= 2 * outputEndBytes) return;
      this.#spill = new Spill(this.#spillDir);
      this.#spill.add(this.#head);
      this.#tail = this.#head.subarray(-outputEndBytes);
      this.#head = this.#head.subarray(0, characterStart(this.#head, outputEndBytes));
      return;
    }
    this.#spill.add(chunk);
    this.#tail = Buffer.concat([this.#tail, chunk.subarray(-outputEndBytes)]).subarray(-outputEndBytes);
  }

  /** What was added since the last call. Unless `last`, an unfinished character is kept for the next. */
  take(last: boolean): string {
    const text =
      this.#spill === null ? this.#decoder.decode(this.#head, { stream: !last }) : this.#ends(last);
    this.#head = Buffer.alloc(0);
    this.#totalBytes = 0;
    this.#spill = null;
    return text;
  }

  #ends(last: boolean): string {
    const tail = this.#tail.subarray(characterStart(this.#tail, 0));
    const omittedBytes = this.#totalBytes - this.#head.length - tail.length;
    return [
      this.#decoder.decode(this.#head),
      `[${omittedBytes} bytes left out. ${this.#spill?.describe()}]`,
      this.#decoder.decode(tail, { stream: !last }),
    ].join("\n");
  }
}

/** The first offset from `offset` on that is not inside a UTF-8 character. */
function characterStart(bytes: Buffer, offset: number): number {
  let start = offset;
  while (start < offset + 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
  return start;
}

class Spill {
  readonly #path: string;
  #offeredBytes = 0;
  #failure: string | null = null;

  constructor(folder: string) {
    // Names sort by age, which is how the oldest are found.
    this.#path = join(folder, `${Date.now()}-${randomBytes(3).toString("hex")}.log`);
    this.#attempt(() => {
      mkdirSync(folder, { recursive: true });
      const oldest = readdirSync(folder)
        .sort()
        .slice(0, 1 - spillFiles);
      for (const name of oldest) rmSync(join(folder, name), { recursive: true, force: true });
    });
  }

  add(chunk: Buffer): void {
    const roomBytes = spillBytes - this.#offeredBytes;
    this.#offeredBytes += chunk.length;
    if (roomBytes > 0) this.#attempt(() => appendFileSync(this.#path, chunk.subarray(0, roomBytes)));
  }

  describe(): string {
    if (this.#failure !== null) return `The full output could not be saved: ${this.#failure}`;
    if (this.#offeredBytes > spillBytes) return `The first ${spillBytes} bytes are in ${this.#path}`;
    return `The full output is in ${this.#path}`;
  }

  #attempt(write: () => void): void {
    try {
      if (this.#failure === null) write();
    } catch (error) {
      this.#failure = (error as Error).message;
    }
  }
}
