import { TERMINAL_LIMITS, type TerminalFrame } from "@nightjar/protocol";
import type { Masker } from "@nightjar/store";

const GATHER_MS = 10;
const THROTTLED_MS = 250;
/** After this silence, what could be the start of a secret is shown. Typed letters would not echo otherwise. */
const QUIET_MS = 100;
/** All that is still to come after Ctrl-C has ended a flood. */
const BACKLOG_UNITS = 16 * 1024;
/** A notification takes 8,000 bytes. */
const FRAME_BYTES = 7500;
/** It starts by calling off an escape code that the cut may have left open. */
const SKIPPED = "\x18\x1b[0m\r\n\x1b[7m[Output came too fast, and some was skipped.]\x1b[0m\r\n";

interface ScreenOptions {
  terminalId: string;
  masker: Masker;
  publish(frame: TerminalFrame): void;
  /** Gets what pages get, once. */
  onShown(text: string): void;
}

function fittingFrame(text: string): string {
  const fits = Buffer.byteLength(JSON.stringify(text)) <= FRAME_BYTES;
  return fits ? text : fittingFrame(text.slice(0, Math.floor(text.length * 0.75)));
}

/** A terminal's output on its way to pages: masked, numbered, held to a rate, and kept for those that missed it. */
export class Screen implements Disposable {
  readonly #options: ScreenOptions;
  readonly #mask: (piece: string) => string;
  #waiting = "";
  /** The latest output, which ends at the offset `#end`. */
  #kept = "";
  #end = 0;
  #sent = 0;
  #allowance: number = TERMINAL_LIMITS.burstUnits;
  #refilledAtMs = performance.now();
  #flushing: NodeJS.Timeout | undefined;
  #quiet: NodeJS.Timeout | undefined;

  constructor(options: ScreenOptions) {
    this.#options = options;
    this.#mask = options.masker.forStream();
  }

  write(text: string): void {
    this.#add(this.#mask(text));
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#release(), QUIET_MS);
  }

  sendAgainFrom(offset: number): void {
    this.#sent = Math.min(this.#sent, Math.max(offset, this.#first));
    this.#flushIn(GATHER_MS);
  }

  heartbeat(): void {
    this.#publish("");
  }

  [Symbol.dispose](): void {
    this.#release();
    this.#flush();
    this.#options.onShown(this.#waiting);
    clearTimeout(this.#quiet);
    clearTimeout(this.#flushing);
  }

  get #first(): number {
    return this.#end - this.#kept.length;
  }

  /** No secret holds NUL, so one makes the masker decide. */
  #release(): void {
    this.#add(this.#mask("\0").slice(0, -1));
  }

  #add(text: string): void {
    this.#waiting += text;
    if (text !== "") this.#flushIn(GATHER_MS);
  }

  #flushIn(delayMs: number): void {
    this.#flushing ??= setTimeout(() => this.#flush(), delayMs);
  }

  #flush(): void {
    clearTimeout(this.#flushing);
    this.#flushing = undefined;
    const now = performance.now();
    const earned = Math.floor(((now - this.#refilledAtMs) / 1000) * TERMINAL_LIMITS.unitsPerSecond);
    this.#allowance = Math.min(TERMINAL_LIMITS.burstUnits, this.#allowance + earned);
    this.#refilledAtMs = now;
    if (this.#waiting.length > this.#allowance + BACKLOG_UNITS)
      this.#waiting = SKIPPED + this.#waiting.slice(-BACKLOG_UNITS);
    while (this.#allowance > 0 && (this.#sent < this.#end || this.#takeWaiting())) {
      const start = this.#sent - this.#first;
      this.#publish(fittingFrame(this.#kept.slice(start, start + FRAME_BYTES)));
    }
    if (this.#sent < this.#end || this.#waiting !== "") this.#flushIn(THROTTLED_MS);
  }

  #takeWaiting(): boolean {
    const text = this.#waiting.slice(0, BACKLOG_UNITS);
    this.#waiting = this.#waiting.slice(text.length);
    this.#kept = (this.#kept + text).slice(-TERMINAL_LIMITS.screenUnits);
    this.#end += text.length;
    this.#options.onShown(text);
    return text !== "";
  }

  #publish(text: string): void {
    const { terminalId, publish } = this.#options;
    const offset = this.#sent;
    this.#sent += text.length;
    this.#allowance -= text.length;
    publish({ kind: "output", terminalId, offset, text, first: this.#first, end: this.#end });
  }
}
