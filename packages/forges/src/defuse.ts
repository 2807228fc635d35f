import { stripVTControlCharacters } from "node:util";

/** Invisible, and part of no name or number, so a forge sees no reference where a person still reads one. */
const JOINER = "\u2060";
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const ISSUE_REFERENCE =
  /[#!](?=\d)|\bG[HL]-(?=\d)|\/(?:issues?|pulls?|merge_requests|work_items)\/(?=[\w])|\[(?=issue:)/gi;

function clean(text: string): string {
  return stripVTControlCharacters(text.toWellFormed())
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(CONTROLS, "");
}

function oneLine(text: string): string {
  return clean(text).replace(/\s+/g, " ").trim();
}

function breakReferences(text: string): string {
  return text.replace(ISSUE_REFERENCE, `$&${JOINER}`).replaceAll("@", `@${JOINER}`);
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}

function title(text: string): string {
  return breakReferences(oneLine(text));
}

function inlineCode(text: string): string {
  const code = title(text);
  const fence = fenceFor(code, 1);
  return `${fence} ${code} ${fence}`;
}

function codeBlock(text: string): string {
  const code = breakReferences(clean(text)).replace(/^\//gm, `${JOINER}/`);
  const fence = fenceFor(code, 3);
  return `${fence}text\n${code}\n${fence}`;
}

function prose(text: string): string {
  return breakReferences(clean(text))
    .replace(/[\\`<[\]&~$|]/g, "\\$&")
    .replace(/^(\s*)\//gm, `$1${JOINER}/`);
}

function commitMessage(text: string): string {
  return breakReferences(clean(text));
}

/** Makes text from a model or a command safe to post. Each form takes raw text. */
export const defuse = {
  /** One line of plain text, for a pull request's title. */
  title,
  /** A code span with its backticks, on one line. */
  inlineCode,
  /** A fenced block. Put it on lines of its own, not indented. */
  codeBlock,
  /** Markdown paragraphs. Put blank lines around them. */
  prose,
  /** Add trailers afterwards. */
  commitMessage,
};
