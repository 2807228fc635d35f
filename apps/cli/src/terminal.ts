import { stripVTControlCharacters } from "node:util";
import { HIDDEN_CHARACTER } from "@nightjar/protocol";

/** What moves the cursor, starts an escape code or reorders a line. A line feed and a tab do none of that. */
const STEERING = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
/** What the web app reveals too. Two joiners and a selector are part of emoji and of several scripts. */
const UNSEEN = new RegExp(
  String.raw`(?!(?<=\P{ASCII})(?:\u200c|\u200d|\ufe0f))${HIDDEN_CHARACTER.source}`,
  "gu",
);
/** The start of what may be an escape code, or of a character whose other half is still to come. */
const UNFINISHED = /[^\P{Cc}\t]|[\ud800-\udbff]$/u;

/** Messages can quote a repo or a model, whose text must not steer the terminal. */
export function printable(text: string): string {
  const lines = text.toWellFormed().split("\n");
  return lines.map(stripVTControlCharacters).join("\n").replace(STEERING, "");
}

/** For what a person judges, such as a command or a patch: dropping a part of it would hide that part. */
export function spelledOut(text: string): string {
  return text.toWellFormed().replace(UNSEEN, (character) => {
    const code = (character.codePointAt(0) as number).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });
}

/** One line, which parses to the same value and cannot steer a terminal. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value).replace(
    STEERING,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** `printable` for text that comes in pieces, which can end in the middle of an escape code. */
export class PrintableStream {
  #held = "";

  write(piece: string): string {
    const text = this.#held + piece;
    const lastLine = text.lastIndexOf("\n") + 1;
    const unfinished = text.slice(lastLine).search(UNFINISHED);
    const cut = unfinished < 0 ? text.length : lastLine + unfinished;
    this.#held = text.slice(cut);
    return printable(text.slice(0, cut));
  }

  end(): string {
    const rest = printable(this.#held);
    this.#held = "";
    return rest;
  }
}

export function tell(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}
