import { ANY, hasUnknown, markStars, matches, overlaps } from "../wildcards.ts";
import { Reading, TooComplexError } from "./cursor.ts";
import { tokenize } from "./lexer.ts";
import { assignedName, isDynamic, type Token, type Word } from "./word.ts";

const MESSAGE_OPTION = /^(-[a-z]*m|--message|--body|--title|--notes)$/;

/** A simple command, spelled in each way that a rule may have spelled it. */
export class Spelling {
  readonly words: Word[];
  readonly written: string;
  /** Quoted only where that is needed. */
  readonly canonical: string;
  /** Without any quotes, so the boundaries of words are lost. Only for rules that restrict. */
  readonly unquoted: string;

  constructor(words: Word[]) {
    this.words = words;
    const present = words.filter(({ source }) => source !== "");
    this.written = squeeze(present.map(({ source }) => source).join(" "));
    this.canonical = squeeze(present.map(canonicalWord).join(" "));
    this.unquoted = squeeze(present.map(({ text }) => text).join(" "));
  }

  /** The narrowest rule for it, or null. A message differs each time, so it is left open. */
  get rule(): string | null {
    const { words } = this;
    const message = words.findIndex(
      ({ text }, index) => text.includes("\n") && MESSAGE_OPTION.test(words[index - 1]?.text ?? ""),
    );
    const fixed = message === -1 ? this.canonical : new Spelling(words.slice(0, message)).canonical;
    const isOpen = message !== -1 || words.some(isDynamic);
    return /\p{Cc}/u.test(fixed) ? null : `Bash(${fixed.replaceAll("*", "\\*")}${isOpen ? " *" : ""})`;
  }
}

/** A script as one line without its quotes and heredocs, for rules such as `curl * | sh`. */
export function spellScript(tokens: Token[]): string {
  return squeeze(tokens.map(spellToken).join(" "));
}

/** The specifier of a Bash rule. */
export class CommandPattern {
  readonly #written: string[];
  readonly #source: string;
  #read: { unquoted: string[]; isCompound: boolean } | undefined;

  constructor(specifier: string) {
    this.#source = markStars(squeeze(specifier).replace(/ ?:\*$/, " *"));
    this.#written = withBareForm(this.#source.replaceAll("\\*", "*"));
  }

  /** Lexed on first use, which keeps making a policy cheap. */
  get #lexed(): { unquoted: string[]; isCompound: boolean } {
    this.#read ??= lexPattern(this.#source);
    return this.#read;
  }

  allows({ words, written, canonical }: Spelling, exactOnly: boolean): boolean {
    const [pattern = ""] = this.#written;
    if (exactOnly && hasUnknown(pattern)) return false;
    // `go*` is not meant to cover `goflags=1 rm x`.
    if (words[0] && assignedName(words[0]) && !/^\w+\+?=/.test(pattern)) return false;
    // Arguments that xargs adds need a rule that ends in a wildcard.
    if (words.some(isDynamic) && !pattern.endsWith(ANY)) return false;
    return this.#written.some((form) => matches(form, written) || matches(form, canonical));
  }

  restricts({ written, canonical, unquoted }: Spelling): boolean {
    return (
      this.#written.some((form) => matches(form, written) || matches(form, canonical)) ||
      this.#lexed.unquoted.some((form) => matches(form, unquoted))
    );
  }

  restrictsScript(line: string): boolean {
    const { unquoted, isCompound } = this.#lexed;
    return isCompound && unquoted.some((form) => matches(`${ANY} ${form} ${ANY}`, ` ${line} `));
  }

  /** The program that it covers whatever the arguments. */
  get wholeProgram(): string | null {
    const [program = "", rest, ...more] = this.#source.split(ANY);
    const isWhole = rest === "" && more.length === 0 && /^[\w./+-]+ ?$/.test(program);
    return isWhole ? program.trim() : null;
  }

  /** Whether all its words are among those of a line. A program chosen at run time may stand for the first. */
  isSpelledOut(mentioned: ReadonlySet<string>, programs: Spelling[]): boolean {
    const [program = "", ...rest] = this.#fixedWords;
    const isMentioned = (wanted: string): boolean =>
      hasUnknown(wanted) ? [...mentioned].some((word) => matches(wanted, word)) : mentioned.has(wanted);
    const standsIn = ({ words: [name, first] }: Spelling): boolean =>
      !!name && !!first && hasUnknown(name.shape) && matches(rest[0] ?? "", first.shape);
    return (isMentioned(program) || programs.some(standsIn)) && rest.every(isMentioned);
  }

  /** Whether a command with unknown words could begin with the same program and subcommand. */
  mayLeadTo({ words }: Spelling): boolean {
    const head = this.#fixedWords.slice(0, 2).filter((word) => !word.startsWith("-"));
    return words.some(isDynamic) && head.every((word, index) => overlaps(word, words[index]?.shape ?? ""));
  }

  get #fixedWords(): string[] {
    return (this.#lexed.unquoted[0] ?? "").split(" ").filter((word) => word !== ANY);
  }

  /** Whether some value of the command's unknown words would match. It errs towards yes. */
  mayRestrict({ words }: Spelling): boolean {
    const [form = ""] = this.#lexed.unquoted;
    if (this.#lexed.isCompound || !words.some(isDynamic)) return false;
    const wanted = form.split(" ");
    const given = words.flatMap(({ shape }) => shape.split(" "));
    for (const [index, part] of wanted.entries()) {
      const shape = given[index];
      if (part === ANY) return shape !== undefined;
      if (shape === undefined) return false;
      if (shape.includes(ANY)) return overlaps(`${part.split(ANY)[0]}${ANY}`, `${shape.split(ANY)[0]}${ANY}`);
      if (part.includes(ANY)) return overlaps(`${part.split(ANY)[0]}${ANY}`, shape);
      if (!overlaps(part, shape)) return false;
    }
    return given.slice(wanted.length).every((shape) => shape === ANY);
  }
}

function lexPattern(source: string): { unquoted: string[]; isCompound: boolean } {
  const reading = new Reading();
  try {
    const tokens = tokenize(source, reading);
    const isCompound = tokens.some(({ kind }) => kind !== "word");
    const isSound = reading.doubt === null && !source.includes("#");
    return { unquoted: withBareForm(isSound ? spellScript(tokens) : source), isCompound };
  } catch (error) {
    if (!(error instanceof TooComplexError)) throw error;
    return { unquoted: [source], isCompound: false };
  }
}

/** `npm run *` also covers `npm run`. */
function withBareForm(pattern: string): string[] {
  return pattern.endsWith(` ${ANY}`) ? [pattern, pattern.slice(0, -2)] : [pattern];
}

function spellToken(token: Token): string {
  if (token.kind === "syntax") return token.text === "\n" ? ";" : token.text;
  if (token.kind !== "redirect") return token.word.text;
  return token.use === "text" ? token.operator : `${token.operator} ${token.word.text}`;
}

function canonicalWord(word: Word): string {
  const { source, text, shape, glob } = word;
  if (glob || text !== shape || assignedName(word)) return source;
  return /^[\p{L}\p{N}_@%+=:,./^-]+$/u.test(text) || text === source
    ? text
    : `'${text.replaceAll("'", "'\\''")}'`;
}

function squeeze(text: string): string {
  return text.replace(/[ \t]+/g, " ");
}
