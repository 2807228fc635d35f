import { lineEndingOf, withLf } from "./lines.ts";

/** Replaces the characters from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Where `search` starts in `text`, both with LF endings. Stops at `most` places. */
export function findMatches(text: string, search: string, overlapping: boolean, most: number): number[] {
  const starts: number[] = [];
  const stride = overlapping ? 1 : search.length;
  let at = text.indexOf(search);
  while (at !== -1 && starts.push(at) < most) at = text.indexOf(search, at + stride);
  return starts;
}

/** Lines that both texts begin or end with are no part of the change, so they keep their own endings. */
function narrow(search: string, replacement: string): Splice {
  const before = search.split(/(?<=\n)/);
  const after = replacement.split(/(?<=\n)/);
  const shared = Math.min(before.length, after.length);
  let head = 0;
  while (head < shared && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shared && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return {
    start: before.slice(0, head).join("").length,
    end: before.slice(0, before.length - tail).join("").length,
    text: after.slice(head, after.length - tail).join(""),
  };
}

/** Walks forward through a text by the offsets of its LF form. */
class Cursor {
  readonly endings: string[];
  readonly #lfText: string;
  #nextBreak: number;
  #line = 0;
  #extraChars = 0;

  constructor(text: string) {
    this.endings = text.match(lineEndingOf(text)) ?? [];
    this.#lfText = withLf(text);
    this.#nextBreak = this.#lfText.indexOf("\n");
  }

  advanceTo(lfOffset: number): { offset: number; line: number } {
    while (this.#nextBreak !== -1 && this.#nextBreak < lfOffset) {
      if (this.endings[this.#line++] === "\r\n") this.#extraChars++;
      this.#nextBreak = this.#lfText.indexOf("\n", this.#nextBreak + 1);
    }
    return { offset: lfOffset + this.#extraChars, line: this.#line };
  }
}

/**
 * The splices for matches found in the LF form of `text`. New lines take the endings of the lines that they
 * replace, and inserted ones that of the line above.
 */
export function splicesFor(text: string, starts: number[], search: string, replacement: string): Splice[] {
  const change = narrow(search, replacement);
  const cursor = new Cursor(text);
  const { endings } = cursor;
  return starts.map((at) => {
    const start = cursor.advanceTo(at + change.start);
    const end = cursor.advanceTo(at + change.end);
    const isWithinLine = start.line === end.line && start.offset < end.offset;
    const local = endings[isWithinLine ? end.line : Math.max(0, end.line - 1)] ?? endings.at(-1) ?? "\n";
    const replaced = endings.slice(start.line, end.line).values();
    const newText = change.text.replaceAll("\n", () => replaced.next().value ?? local);
    return { start: start.offset, end: end.offset, text: newText };
  });
}
