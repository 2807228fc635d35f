import { maskedSpellingsOf, tokensIn } from "./spellings.ts";

/** This much of a token is masked wherever it stands, so that output which was cut short gives little away. */
const PIECE_CHARS = 16;
const RUN = new RegExp(`[\\w+/=-]{${PIECE_CHARS},}`, "g");
const OPEN_RUN = /[\w+/=-]*$/;
/** Where the guest, which knows no secrets, has cut the middle out of long output. */
const CUT = /\n\[\d+ bytes left out\..*\]\n/g;
const MAX_CUTS = 4;
const MIN_STUMP_CHARS = 4;
const PLACEHOLDER = /\[secret (\w+)\]/g;

export interface NamedValue {
  name: string;
  value: string;
  attachment?: { username?: string } | null;
}

interface Span {
  start: number;
  end: number;
  name: string;
}

function placesOf(needle: string, text: string, from = 0): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(needle, from); at !== -1; at = text.indexOf(needle, at + 1)) places.push(at);
  return places;
}

function joinOverlaps(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push(span);
  }
  return joined;
}

/** Puts `[secret NAME]` in the place of each value. Masked text stays as it is when it is masked again. */
export class Masker {
  readonly #names = new Set<string>();
  readonly #needles = new Map<string, string>();
  readonly #pieces = new Map<string, string>();

  constructor(secrets: NamedValue[] = []) {
    this.learn(secrets);
  }

  /** Nothing is forgotten, since a process that was given a value keeps it after the secret has changed. */
  learn(secrets: NamedValue[]): void {
    for (const { name, value, attachment } of secrets) {
      this.#names.add(name);
      if (attachment?.username)
        this.#needles.set(Buffer.from(`${attachment.username}:${value.trim()}`).toString("base64"), name);
      if (this.#needles.has(value.trim())) continue;
      for (const spelling of maskedSpellingsOf(value)) {
        this.#needles.set(spelling, name).set(Buffer.from(spelling).toString("latin1"), name);
      }
      for (const token of tokensIn(value)) {
        for (let at = 0; at + PIECE_CHARS <= token.length; at++) {
          this.#pieces.set(token.slice(at, at + PIECE_CHARS), name);
        }
      }
    }
  }

  get isEmpty(): boolean {
    return this.#names.size === 0;
  }

  mask(text: string): string {
    return this.#replace(text, this.#find(text));
  }

  /** Keeps every other byte, in whatever encoding. */
  maskBytes(bytes: Buffer): Buffer {
    return this.isEmpty ? bytes : Buffer.from(this.mask(bytes.toString("latin1")), "latin1");
  }

  /** The secret whose placeholder a text holds, if any. */
  maskedIn(text: string): string | undefined {
    return this.#placeholders(text)[0]?.name;
  }

  /** For text that arrives in pieces. What could be the start of a value is held back until the rest decides. */
  forStream(): (piece: string) => string {
    let held = "";
    return (piece) => {
      const text = held + piece;
      const spans = this.#find(text);
      const undecided = this.#undecidedFrom(text);
      const cut = Math.min(undecided, spans.find(({ end }) => end > undecided)?.start ?? undecided);
      held = text.slice(cut);
      return this.#replace(
        text.slice(0, cut),
        spans.filter(({ end }) => end <= cut),
      );
    };
  }

  #undecidedFrom(text: string): number {
    const openRun = this.#pieces.size === 0 ? "" : (OPEN_RUN.exec(text.slice(1 - PIECE_CHARS))?.[0] ?? "");
    let from = text.length - openRun.length;
    for (const needle of this.#needles.keys()) {
      const starts = placesOf(needle.charAt(0), text, text.length - needle.length + 1);
      from = Math.min(from, starts.find((at) => needle.startsWith(text.slice(at))) ?? from);
    }
    return from;
  }

  #placeholders(text: string): Span[] {
    return [...text.matchAll(PLACEHOLDER)]
      .map(({ 0: whole, 1: name = "", index }) => ({ start: index, end: index + whole.length, name }))
      .filter(({ name }) => this.#names.has(name));
  }

  #find(text: string): Span[] {
    if (this.isEmpty) return [];
    const spans = this.#placeholders(text);
    for (const [needle, name] of this.#needles) {
      for (const start of placesOf(needle, text)) spans.push({ start, end: start + needle.length, name });
    }
    for (const { 0: run, index } of this.#pieces.size === 0 ? [] : text.matchAll(RUN)) {
      for (let start = index; start + PIECE_CHARS <= index + run.length; start++) {
        const name = this.#pieces.get(text.slice(start, start + PIECE_CHARS));
        if (name) spans.push({ start, end: start + PIECE_CHARS, name });
      }
    }
    // One command's output has one cut, and more are forged.
    for (const { 0: note, index } of text.matchAll(CUT).take(MAX_CUTS))
      spans.push(...this.#stumps(text, index, index + note.length));
    return joinOverlaps(spans);
  }

  /** The start of a value that ends at a cut, and the end of one that starts there. */
  #stumps(text: string, cutStart: number, cutEnd: number): Span[] {
    const spans: Span[] = [];
    for (const [needle, name] of this.#needles) {
      for (let length = MIN_STUMP_CHARS; length < needle.length; length++) {
        if (text.endsWith(needle.slice(0, length), cutStart))
          spans.push({ start: cutStart - length, end: cutStart, name });
        if (text.startsWith(needle.slice(-length), cutEnd))
          spans.push({ start: cutEnd, end: cutEnd + length, name });
      }
    }
    return spans;
  }

  #replace(text: string, spans: Span[]): string {
    const parts = spans.map(
      ({ start, name }, index) => `${text.slice(spans[index - 1]?.end ?? 0, start)}[secret ${name}]`,
    );
    return parts.join("") + text.slice(spans.at(-1)?.end ?? 0);
  }
}
