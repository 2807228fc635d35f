import {
  TERMINAL_LIMITS,
  type TerminalFrame,
  type TerminalInput,
  type TerminalSize,
} from "@nightjar/protocol";
import { v4 as uuid } from "uuid";

/** How much may be on its way, unconfirmed. */
const WINDOW_UNITS = 4 * TERMINAL_LIMITS.inputUnits;

export type OnOutput = (text: string, isReplay: boolean) => void;
type Output = Extract<TerminalFrame, { kind: "output" }>;

/**
 * One page's end of a terminal, over a channel that can lose messages. It has no timer, which a browser would slow
 * down in a hidden tab: the worker's heartbeats drive it.
 */
export class TerminalPage {
  readonly #ids: Pick<TerminalInput, "terminalId" | "pageId">;
  readonly #onOutput: OnOutput;
  readonly #send: (input: TerminalInput) => void;
  #size: TerminalSize | undefined;
  #shown = 0;
  #replayEnd: number | undefined;
  #askedFrom: number | undefined;
  /** Typed, from the offset `#confirmed` on. */
  #unconfirmed = "";
  #confirmed = 0;
  #sent = 0;

  constructor(terminalId: string, onOutput: OnOutput, send: (input: TerminalInput) => void) {
    this.#ids = { terminalId, pageId: uuid() };
    this.#onOutput = onOutput;
    this.#send = send;
  }

  /** On each connect. */
  greet(): void {
    this.#report(this.#shown);
    this.#sendAgain();
  }

  write(text: string): void {
    this.#unconfirmed += text;
    this.#sendMore();
  }

  resize(size: TerminalSize): void {
    this.#size = size;
    this.#report();
  }

  receive(frame: TerminalFrame): void {
    if (frame.kind === "output") {
      this.#show(frame);
    } else if (frame.pageId === this.#ids.pageId && frame.offset > this.#confirmed) {
      this.#unconfirmed = this.#unconfirmed.slice(frame.offset - this.#confirmed);
      this.#confirmed = frame.offset;
      this.#sent = Math.max(this.#sent, frame.offset);
      this.#sendMore();
    }
  }

  #show({ offset, text, first, end }: Output): void {
    this.#replayEnd ??= end;
    const hasGap = offset > Math.max(this.#shown, first);
    if (text === "") {
      this.#report(hasGap ? this.#shown : undefined);
      this.#sendAgain();
    } else if (hasGap) {
      if (this.#askedFrom !== this.#shown) this.#report(this.#shown);
    } else if (offset + text.length > this.#shown) {
      const unseen = text.slice(Math.max(0, this.#shown - offset));
      this.#shown = offset + text.length;
      this.#onOutput(unseen, this.#shown <= this.#replayEnd);
    }
  }

  #report(missingFrom?: number): void {
    this.#askedFrom = missingFrom;
    this.#send({ ...this.#ids, offset: this.#confirmed, text: "", size: this.#size, missingFrom });
  }

  #sendAgain(): void {
    this.#sent = this.#confirmed;
    this.#sendMore();
  }

  #sendMore(): void {
    for (
      let start = this.#sent - this.#confirmed;
      start < Math.min(this.#unconfirmed.length, WINDOW_UNITS);
    ) {
      const piece = this.#unconfirmed.slice(start, start + TERMINAL_LIMITS.inputUnits);
      // Half a surrogate pair has no UTF-8.
      const text = piece.length > 1 ? piece.replace(/[\uD800-\uDBFF]$/, "") : piece;
      this.#send({ ...this.#ids, offset: this.#sent, text, size: this.#size });
      this.#sent += text.length;
      start += text.length;
    }
  }
}
