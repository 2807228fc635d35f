import { openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ReadStream } from "node:tty";
import { Interrupted } from "./exit-codes.ts";

const DISCARD_MS = 200;
const CTRL_C = 3;

type Prompts = typeof import("@clack/prompts");

/** What every prompt is given. */
interface Wiring {
  input: ReadStream;
  output: NodeJS.WriteStream;
  signal: AbortSignal;
}

/** The person's terminal, also when standard input is a pipe that brought the prompt. */
export class Keyboard {
  readonly #input: ReadStream;

  constructor(input: ReadStream) {
    this.#input = input;
  }

  /** Null when nobody is there to see a question. */
  static find(): Keyboard | null {
    if (!process.stderr.isTTY) return null;
    if (process.stdin.isTTY) return new Keyboard(process.stdin);
    try {
      return new Keyboard(new ReadStream(openSync("/dev/tty", "r")));
    } catch {
      return null;
    }
  }

  /** An Enter that was pressed while the task ran must not approve what comes next. */
  async discardTyped(): Promise<void> {
    // First, or a key that is pressed while it loads would be kept.
    await import("@clack/prompts");
    let isInterrupted = false;
    const discard = (keys: Buffer): void => {
      isInterrupted ||= keys.includes(CTRL_C);
    };
    this.#input.setRawMode(true).on("data", discard).resume();
    await sleep(DISCARD_MS);
    this.#input.off("data", discard).pause().setRawMode(false);
    if (isInterrupted) throw new Interrupted("Stopped.");
  }

  async ask<Answer>(
    signal: AbortSignal,
    prompt: (prompts: Prompts, wiring: Wiring) => Promise<Answer>,
  ): Promise<Exclude<Answer, symbol>> {
    const prompts = await import("@clack/prompts");
    // Leaving can cancel a task, which is too much for a stray Escape.
    prompts.settings.aliases.delete("escape");
    signal.throwIfAborted();
    const answer = await prompt(prompts, { input: this.#input, output: process.stderr, signal });
    signal.throwIfAborted();
    if (prompts.isCancel(answer)) throw new Interrupted("Stopped.");
    return answer as Exclude<Answer, symbol>;
  }
}
