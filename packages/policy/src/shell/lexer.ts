import { Cursor, type Reading } from "./cursor.ts";
import { QuotingReader } from "./quoting.ts";
import { literalWord, type Token, type Word, WordBuilder } from "./word.ts";

const BLANKS = /(?:[ \t]|\\\n)+/y;
const OPERATOR = /&&|\|\||\|&|;;&|;;|;&|[;&|()\n]/y;
const REDIRECT = /&>>?|(?:\d+|\{\w+\})?(?:<<<|<<-|<<|<>|<&|>&|>>|>\||[<>](?!\())/y;
const TEST_OPERATOR = /&&|\|\||[|()\n]|[<>](?!\()/y;
const RESERVED = new Set(
  "if then elif else fi while until for select do done case esac function { } !".split(" "),
);
/** After these comes a name, not a command. */
const HEADERS = new Set(["for", "select", "case", "function"]);

type Redirect = Token & { kind: "redirect" };
interface PendingHeredoc {
  redirect: Redirect;
  delimiter: string;
  isQuoted: boolean;
}

/**
 * Splits a script into words and operators as bash does. tree-sitter's grammar then decides only whether the syntax
 * is valid, and how commands nest and follow one another. Given raw text, tree-sitter-bash 0.25 misreads backticks,
 * heredocs, escaped spaces and line continuations, and misses commands with no error: one in a second pair of
 * backticks, one substituted on a heredoc's indented line, or `\touch` at the start of a line.
 * `shell-properties.test.ts` holds these cases, and checks judgements against bash itself.
 */
export function tokenize(source: string, reading: Reading): Token[] {
  return readScript(new Cursor(source, reading), false);
}

function readScript(cursor: Cursor, inSubstitution: boolean): Token[] {
  return cursor.reading.nest(() => new Lexer(cursor, inSubstitution).read());
}

class Lexer {
  readonly #cursor: Cursor;
  readonly #quoting: QuotingReader;
  readonly #inSubstitution: boolean;
  readonly #tokens: Token[] = [];
  readonly #heredocs: PendingHeredoc[] = [];
  /** The open parentheses and `case`s: a pattern's `)` closes nothing. */
  readonly #open: ("(" | "case")[] = [];
  #inTest = false;

  constructor(cursor: Cursor, inSubstitution: boolean) {
    this.#cursor = cursor;
    this.#quoting = new QuotingReader(cursor, readScript);
    this.#inSubstitution = inSubstitution;
  }

  read(): Token[] {
    const cursor = this.#cursor;
    while (!cursor.atEnd) {
      if (cursor.take(BLANKS) || cursor.take(/#[^\n]*/y)) continue;
      if (this.#inSubstitution && !this.#inTest && this.#open.length === 0 && cursor.peek(/\)/y)) break;
      if (!(this.#testOperator() || this.#redirect() || this.#arithmetic() || this.#operator())) this.#word();
    }
    if (this.#inSubstitution) cursor.close(")");
    if (this.#heredocs.length > 0) cursor.reading.addDoubt("a heredoc has no body");
    if (this.#inTest) cursor.reading.addDoubt("a closing ]] is missing");
    return this.#tokens;
  }

  #push(token: Token): true {
    this.#cursor.reading.countToken();
    this.#tokens.push(token);
    return true;
  }

  #syntaxAt(index: number): string | undefined {
    const token = this.#tokens.at(index);
    return token?.kind === "syntax" ? token.text : undefined;
  }

  get #atCommandStart(): boolean {
    const last = this.#syntaxAt(-1);
    if (last !== undefined) return !HEADERS.has(last) && last !== "in";
    const kind = this.#tokens.at(-1)?.kind;
    return kind === undefined || kind === "arithmetic" || this.#syntaxAt(-2) === "function";
  }

  #testOperator(): boolean {
    const text = this.#inTest ? this.#cursor.take(TEST_OPERATOR) : undefined;
    if (text === "\n") this.#readHeredocs();
    return text !== undefined && this.#push({ kind: "word", word: literalWord(text) });
  }

  #arithmetic(): boolean {
    const start = this.#cursor.position;
    const word = new WordBuilder();
    if (!this.#quoting.arithmetic(word)) return false;
    word.quoted(this.#cursor.since(start));
    return this.#push({ kind: "arithmetic", word: word.finish(word.text) });
  }

  #operator(): boolean {
    const text = this.#cursor.take(OPERATOR);
    if (text === undefined) return false;
    if (this.#inTest) this.#cursor.reading.addDoubt("a closing ]] is missing");
    this.#inTest = false;
    if (text === "(") this.#open.push(text);
    if (text === ")" && this.#open.at(-1) === "(") this.#open.pop();
    if (text === "\n") this.#readHeredocs();
    return this.#push({ kind: "syntax", text });
  }

  #word(): void {
    const cursor = this.#cursor;
    // The keyword `time` changes nothing about the pipeline after it.
    if (this.#atCommandStart && !this.#inTest && cursor.take(/time(?: +-p)? +(?=[^\s-])/y)) return;
    const start = cursor.position;
    const builder = this.#quoting.word();
    const { bare } = builder;
    if (!this.#inTest && this.#isReserved(bare)) {
      if (bare === "case") this.#open.push(bare);
      if (bare === "esac" && this.#open.at(-1) === "case") this.#open.pop();
      this.#push({ kind: "syntax", text: bare });
      return;
    }
    if (/^[A-Za-z_]\w*\[[^\]]*$/.test(bare) && this.#atCommandStart)
      cursor.reading.addDoubt("a closing ] is missing");
    this.#inTest = this.#inTest ? bare !== "]]" : bare === "[[" && this.#atCommandStart;
    for (const word of builder.finishAll(cursor.since(start))) this.#push({ kind: "word", word });
  }

  #isReserved(bare: string): boolean {
    if (this.#atCommandStart) return RESERVED.has(bare);
    const followsName = ["for", "select", "case"].includes(this.#syntaxAt(-2) ?? "");
    return followsName && this.#tokens.at(-1)?.kind === "word" && (bare === "in" || bare === "do");
  }

  #redirect(): boolean {
    const cursor = this.#cursor;
    const operator = cursor.take(REDIRECT)?.replace(/^[^<>&]+/, "");
    if (operator === undefined) return false;
    if (cursor.peek(/\\\n/y)) cursor.reading.addDoubt("a redirect is split across lines");
    cursor.take(BLANKS);
    const start = cursor.position;
    const builder = cursor.peek(/#/y) ? new WordBuilder() : this.#quoting.word();
    const source = cursor.since(start);
    if (source === "") cursor.reading.addDoubt("a redirect has no target");
    const [word = builder.finish(source)] = operator.startsWith("<<") ? [] : builder.finishAll(source);
    const redirect: Redirect = { kind: "redirect", operator, use: useOf(operator, word), word };
    if (operator === "<<" || operator === "<<-") {
      if (/[$`\n]/.test(source)) cursor.reading.addDoubt("a heredoc's delimiter is unusual");
      this.#heredocs.push({ redirect, delimiter: word.text, isQuoted: /['"\\]/.test(source) });
    }
    return this.#push(redirect);
  }

  #readHeredocs(): void {
    for (const heredoc of this.#heredocs.splice(0)) {
      const body = this.#heredocBody(heredoc);
      const word = new WordBuilder();
      if (heredoc.isQuoted) word.quoted(body);
      else new QuotingReader(new Cursor(body, this.#cursor.reading), readScript).expandable(word, null);
      heredoc.redirect.word = word.finish(body);
    }
  }

  #heredocBody({ redirect, delimiter, isQuoted }: PendingHeredoc): string {
    const cursor = this.#cursor;
    let body = "";
    while (!cursor.atEnd) {
      if (redirect.operator === "<<-") cursor.take(/\t+/y);
      const start = cursor.position;
      const written = cursor.take(isQuoted ? /[^\n]*/y : /(?:[^\\\n]|\\.?)*/sy) ?? "";
      const line = isQuoted ? written : written.replaceAll("\\\n", "");
      cursor.takeText("\n");
      if (line === delimiter) break;
      if (this.#inSubstitution && line.startsWith(delimiter) && line.includes(")")) {
        // Bash ends a heredoc at `EOF)`, and versions differ on what may stand between the two.
        if (line[delimiter.length] !== ")") cursor.reading.addDoubt("a heredoc's end is ambiguous");
        cursor.position = start + delimiter.length;
        break;
      }
      body += `${line}\n`;
    }
    return body;
  }
}

function useOf(operator: string, target: Word): Redirect["use"] {
  if (operator.startsWith("<<")) return "text";
  if (operator.endsWith("&") && /^(\d+-?|-)$/.test(target.shape)) return "none";
  return operator.includes(">") ? "edit" : "read";
}
