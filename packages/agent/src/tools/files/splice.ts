import { LINE_ENDING, withLf } from "./lines.ts";

/** Replaces the characters from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Where `search` starts in `text`, both with LF endings. */
export function findMatches(text: string, search: string, overlapping: boolean): number[] {
  const starts: number[] = [];
  const stride = overlapping ? 1 : search.length;
  for (let at = text.indexOf(search); at !== -1; at = text.indexOf(search, at + stride)) starts.push(at);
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
  readonly #text: string;
  #lfOffset = 0;
  #offset = 0;
  /** The latest ending passed, or the file's first. */
  ending: string;

  constructor(text: string) {
    this.#text = text;
    this.ending = text.match(/\r\n|\r|\n/)?.[0] ?? "\n";
  }

  advanceTo(lfOffset: number): number {
    for (; this.#lfOffset < lfOffset; this.#lfOffset++) {
      const unit = this.#text.startsWith("\r\n", this.#offset) ? "\r\n" : this.#text.charAt(this.#offset);
      if (unit === "\r\n" || unit === "\r" || unit === "\n") this.ending = unit;
      this.#offset += unit.length;
    }
    return this.#offset;
  }
}

/** The splices for matches found in the LF form of `text`. New lines take the endings of the lines they replace. */
export function splicesFor(text: string, starts: number[], search: string, replacement: string): Splice[] {
  const change = narrow(withLf(search), withLf(replacement));
  const cursor = new Cursor(text);
  return starts.map((at) => {
    const start = cursor.advanceTo(at + change.start);
    const end = cursor.advanceTo(at + change.end);
    const endings = text.slice(start, end).match(LINE_ENDING) ?? [];
    let line = 0;
    return { start, end, text: change.text.replace(/\n/g, () => endings[line++] ?? cursor.ending) };
  });
}
