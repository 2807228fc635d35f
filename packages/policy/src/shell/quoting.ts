import { HOME_DIR } from "@nightjar/protocol";
import { ANY, ANY_WORD } from "../wildcards.ts";
import { Cursor } from "./cursor.ts";
import { decodeAnsi, isDynamic, type Token, WordBuilder } from "./word.ts";

const MAX_ARITHMETIC_CHARS = 2000;
const CONTINUATIONS = /(?:\\\n)+/y;

/** Reads tokens up to the `)` that ends a substitution, or else to the end. */
export type ScriptReader = (cursor: Cursor, inSubstitution: boolean) => Token[];

/** Reads the inside of words: bash's quotes, escapes and expansions. */
export class QuotingReader {
  readonly #cursor: Cursor;
  readonly #readScript: ScriptReader;

  constructor(cursor: Cursor, readScript: ScriptReader) {
    this.#cursor = cursor;
    this.#readScript = readScript;
  }

  word(): WordBuilder {
    const cursor = this.#cursor;
    const word = new WordBuilder();
    while (!cursor.atEnd) {
      if (this.#quoteOrExpansion(word)) continue;
      if (cursor.peek(/\(/y) && /^[A-Za-z_]\w*\+?=$/.test(word.bare)) this.#array(word);
      const plain = cursor.take(/[^ \t\n;&|()<>\\'"$`]+/y);
      if (plain === undefined) break;
      word.unquoted(plain);
    }
    return word;
  }

  /** The inside of double quotes, or with no `closer` the body of an unquoted heredoc. */
  expandable(word: WordBuilder, closer: '"' | null): void {
    const cursor = this.#cursor;
    word.quoted("");
    while (!cursor.atEnd && !(closer && cursor.peek(/"/y))) {
      if (cursor.take(CONTINUATIONS) || this.#expansion(word, closer ?? "heredoc")) continue;
      const escaped = cursor.take(closer ? /\\[$`"\\]/y : /\\[$`\\]/y);
      word.quoted(escaped?.slice(1) ?? cursor.take(/[^$`"\\]+/y) ?? cursor.takeCharacter());
    }
    if (closer) cursor.close(closer);
  }

  /** Takes `((...))`, unless the parentheses turn out to be two subshells. */
  arithmetic(word: WordBuilder): boolean {
    const cursor = this.#cursor;
    if (!cursor.peek(/\(\(/y)) return false;
    const ahead = cursor.source.slice(cursor.position + 2, cursor.position + MAX_ARITHMETIC_CHARS);
    let depth = 1;
    const closer = [...ahead.matchAll(/[()]/g)].find(([mark]) => (mark === "(" ? ++depth : --depth) === 0);
    if (closer === undefined) cursor.reading.addDoubt("a closing )) is missing");
    if (closer === undefined || ahead[closer.index + 1] !== ")") return false;
    cursor.takeText("((");
    this.#enclosed(word, "(", ")");
    cursor.close(")");
    return true;
  }

  #quoteOrExpansion(word: WordBuilder): boolean {
    const cursor = this.#cursor;
    const start = cursor.position;
    if (cursor.take(CONTINUATIONS)) return true;
    if (cursor.takeText("\\")) {
      word.quoted(cursor.takeCharacter() || "\\");
    } else if (cursor.takeText("'")) {
      word.quoted(cursor.take(/[^']*/y) ?? "");
      cursor.close("'");
    } else if (cursor.take(/\$(?:\\\n)*'/y)) {
      word.quoted(decodeAnsi(cursor.take(/(?:[^'\\]|\\.)*/sy) ?? ""));
      cursor.close("'");
    } else if (cursor.take(/(?:\$(?:\\\n)*)?"/y)) {
      this.expandable(word, '"');
    } else if (cursor.take(/[<>]\(/y)) {
      word.nested.push(this.#readScript(cursor, true));
      word.expansion(cursor.since(start), "/dev/fd/63");
    } else {
      return this.#expansion(word, null);
    }
    return true;
  }

  #expansion(word: WordBuilder, within: '"' | "heredoc" | null): boolean {
    const cursor = this.#cursor;
    const start = cursor.position;
    if (!cursor.peek(/[$`]/y)) return false;
    const known = cursor.takeCharacter() === "`" ? this.#backticks(word, within === '"') : this.#dollar(word);
    const source = cursor.since(start);
    const splits = within === null || source.includes("@");
    word.expansion(source, known ?? (splits ? ANY : ANY_WORD));
    const text = within === null ? null : heredocText(source, word.nested.at(-1));
    if (text !== null) {
      // `"$(cat <<'EOF' ...)"` is how a message is quoted, and is no more than its text.
      word.nested.pop();
      word.text = word.text.slice(0, -source.length) + text;
      word.shape = word.shape.slice(0, -1) + text;
    }
    return true;
  }

  /** Gives the expansion's value where that is known, or cannot matter. */
  #dollar(word: WordBuilder): string | null {
    const cursor = this.#cursor;
    cursor.take(CONTINUATIONS);
    if (cursor.take(/HOME(?![\w\\])|\{HOME\}/y)) return HOME_DIR;
    if (cursor.take(/[?$#!]/y)) return "0";
    if (cursor.take(/[A-Za-z_]\w*|[\d*@-]/y) || this.arithmetic(word)) return null;
    if (cursor.takeText("(")) {
      word.nested.push(this.#readScript(cursor, true));
    } else if (cursor.takeText("[")) {
      this.#enclosed(word, "[", "]");
    } else if (cursor.takeText("{")) {
      const start = cursor.position;
      this.#enclosed(word, null, "}");
      if (/^[\s|]|@P\}$/.test(cursor.since(start))) cursor.reading.addDoubt("an expansion runs commands");
    } else {
      return "$";
    }
    return null;
  }

  #backticks(word: WordBuilder, inDoubleQuotes: boolean): null {
    const cursor = this.#cursor;
    const body = cursor.take(/(?:[^`\\]|\\.)*/sy) ?? "";
    cursor.close("`");
    const script = body.replace(inDoubleQuotes ? /\\([$`\\"])/g : /\\([$`\\])/g, "$1");
    word.nested.push(this.#readScript(new Cursor(script, cursor.reading), false));
    return null;
  }

  /** Skips to the closer of `${`, `$[` or `((`, keeping only the scripts inside. */
  #enclosed(word: WordBuilder, opener: string | null, closer: string): void {
    const cursor = this.#cursor;
    const inner = new WordBuilder();
    cursor.reading.nest(() => {
      for (let depth = 1; depth > 0; ) {
        if (cursor.atEnd) return cursor.close(closer);
        // Whether single quotes hold in here depends on the operator and on the quotes outside.
        if (cursor.peek(/'[^']*[$`"]/y)) cursor.reading.addDoubt("an expansion holds ambiguous quotes");
        if (this.#quoteOrExpansion(inner)) continue;
        const character = cursor.takeCharacter();
        depth += Number(character === opener) - Number(character === closer);
      }
    });
    word.nested.push(...inner.nested);
  }

  #array(word: WordBuilder): void {
    const cursor = this.#cursor;
    const start = cursor.position++;
    const items = this.#readScript(cursor, true).flatMap((token) => ("word" in token ? token.word : []));
    word.nested.push(...items.flatMap((item) => item.nested));
    word.expansion(cursor.since(start), ANY_WORD);
  }
}

function heredocText(source: string, script: Token[] | undefined): string | null {
  if (!/^\$\(\s*cat\s*<</.test(source) || script === undefined) return null;
  const [, input, ...rest] = script.filter((token) => token.kind !== "syntax" || token.text !== "\n");
  if (input?.kind !== "redirect" || rest.length > 0) return null;
  if (isDynamic(input.word) || input.word.nested.length > 0) return null;
  return input.word.shape.replace(/(?<!\n)\n+$/, "");
}
