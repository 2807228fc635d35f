import { HOME_DIR } from "@nightjar/protocol";
import { expand } from "brace-expansion";
import { ANY, ANY_WORD, hasUnknown } from "../wildcards.ts";

const MAX_BRACE_WORDS = 64;
const MAX_BRACE_CHARS = 1000;

export interface Word {
  source: string;
  /** Without its quotes. Expansions stay as they were written. */
  text: string;
  /** What the program receives, with `ANY` or `ANY_WORD` for each stretch known only at run time. */
  shape: string;
  /** Holds an unquoted `*`, `?` or `[...]`. */
  glob: boolean;
  /** The scripts of its command and process substitutions. */
  nested: Token[][];
}

export type Token =
  | { kind: "word"; word: Word }
  /** The word of a `text` redirect is a heredoc's body or a here-string. */
  | { kind: "redirect"; operator: string; use: "read" | "edit" | "text" | "none"; word: Word }
  /** An operator, a newline or a reserved word. */
  | { kind: "syntax"; text: string }
  /** Stands as a command, as in `((i++))`. */
  | { kind: "arithmetic"; word: Word };

export function literalWord(text: string): Word {
  return { source: text, text, shape: text, glob: false, nested: [] };
}

/** Arguments that another program supplies. */
export function unknownWords(): Word {
  return { ...literalWord(""), shape: ANY };
}

/** What is left of a word after a known start, such as the value of `--file=name`. */
export function wordAfter(word: Word, chars: number): Word {
  return { ...word, text: word.text.slice(chars), shape: word.shape.slice(chars) };
}

export function replaceUnknown(word: Word, placeholder: string): Word {
  return placeholder === "" ? word : { ...word, shape: word.shape.replaceAll(placeholder, ANY_WORD) };
}

export function isDynamic(word: Word): boolean {
  return hasUnknown(word.shape);
}

export function assignedName(word: Word): string | undefined {
  return /^([A-Za-z_]\w*)(\[.*\])?\+?=/s.exec(word.source.replaceAll("\\\n", ""))?.[1];
}

/** A word on its way through the lexer. `bare` is its unquoted text, with a quote mark for each other stretch. */
export class WordBuilder {
  text = "";
  shape = "";
  bare = "";
  readonly nested: Token[][] = [];

  unquoted(text: string): void {
    this.#add(text, text, text);
  }

  quoted(text: string): void {
    this.#add(text, text, "'");
  }

  expansion(source: string, shape: string): void {
    this.#add(source, shape, "'");
  }

  #add(text: string, shape: string, bare: string): void {
    this.text += text;
    this.shape += shape;
    this.bare += bare;
  }

  finish(source: string): Word {
    const { text, bare, nested } = this;
    const tilde = /^~[^/']*(?=\/|$)/.exec(bare)?.[0];
    const home = tilde === "~" || tilde === "~agent" ? HOME_DIR : ANY_WORD;
    const shape = tilde === undefined ? this.shape : home + this.shape.slice(tilde.length);
    const opening = bare.indexOf("[");
    const glob = /[*?]/.test(bare) || (opening !== -1 && bare.includes("]", opening));
    return { source, text, shape, glob, nested };
  }

  /** One word, or the several that its braces stand for. */
  finishAll(source: string): Word[] {
    const word = this.finish(source);
    const inBraces = this.bare.slice(this.bare.indexOf("{"), this.bare.lastIndexOf("}") + 1);
    if (!inBraces.startsWith("{") || !/,|\.\./.test(inBraces) || assignedName(word)) return [word];
    const isSimple = this.bare === this.text && !this.bare.includes("'") && source.length <= MAX_BRACE_CHARS;
    const texts = isSimple ? expand(this.text, { max: MAX_BRACE_WORDS + 1 }) : null;
    if (texts === null || texts.length > MAX_BRACE_WORDS) return [{ ...word, shape: ANY }];
    return texts.filter(Boolean).map((text) => {
      const builder = new WordBuilder();
      builder.unquoted(text);
      return builder.finish(text);
    });
  }
}

const ESCAPED_CHARACTERS: Record<string, string> = {
  ...{ a: "\x07", b: "\b", e: "\x1b", E: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" },
  ...{ "\\": "\\", "'": "'", '"': '"', "?": "?" },
};

/** The inside of `$'...'`. An escape that is not decoded here makes the word unknown. */
export function decodeAnsi(body: string): string {
  return body.replace(
    /\\(?:([0-7]{1,3})|x(\p{AHex}{1,2})|u(\p{AHex}{1,4})|(.))/gsu,
    (whole, octal, hex, wide, other) => {
      if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8) % 256);
      if (other === undefined) return String.fromCharCode(Number.parseInt(hex ?? wide, 16));
      return ESCAPED_CHARACTERS[other] ?? ("Ucx".includes(other) ? ANY_WORD : whole);
    },
  );
}
