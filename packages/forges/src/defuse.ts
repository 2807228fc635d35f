import { stripVTControlCharacters } from "node:util";
import type { Nodes } from "mdast";
import { type Options, toMarkdown } from "mdast-util-to-markdown";
import { childrenOf, parseMarkdown } from "./markdown.ts";

/**
 * Invisible, and part of no name or number, so a forge sees no reference where a person still reads one.
 * Escapes would not do: forges find references in rendered text, and in code once a body becomes a commit message.
 */
const JOINER = "\u2060";
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

// The joiner goes after each match.
const MENTION = /(?<![a-z\d])@(?!\u2060)/gi;
const ISSUE_NUMBER =
  /[#!](?=\d)|G[HL]-(?=\d)|\/(?:issues?|pulls?|merge_requests|work_items)\/(?=\w)|\[(?=issue:|work_item:)/gi;
/** Before a URL in any spelling, or an outside tracker's key such as ABC-1. */
const CLOSING_WORD =
  /(?:clo(?=s)|f(?=ix)|re(?=solv|open)|im(?=plement))(?=[a-z]{1,10}[\s:*_[(<\\]{1,20}(?:issues? +)?(?:https?\\?:|[a-z][a-z\d_]{0,50}-\d))/gi;
/** A tag, an image, and Gitea's `[[image.png]]`, which it finds even in escaped text. */
const EMBEDDING = /<(?=[a-z/!?])|[![](?=\[)/gi;
/** GitLab's quick actions and its fenced quotes. */
const LINE_COMMAND = /^[ \t]*(?=\/|>>>)/gm;
/** In every form, since a squash commit carries a pull request's title and body to the base. */
const SKIP_CI = /\[(?=(?:skip|no)[ _-](?:ci|actions)\]|(?:ci|actions)[ _-]skip\])/gi;
const TRAILER = /^[\w-]+(?=-by *:|-checks *:)/gim;

const NEVER_PARSED = [
  "htmlFlow",
  "htmlText",
  "autolink",
  "definition",
  "labelStartImage",
  "labelStartLink",
  "labelEnd",
];
const BLOCKS = ["blockQuote", "codeFenced", "codeIndented", "headingAtx", "list", "thematicBreak"];
/** Tables, strikethrough and mathematics, which the forges add to CommonMark. */
const FORGE_SIGNS: Options["unsafe"] = ["|", "~", "$"].map((character) => ({
  character,
  inConstruct: "phrasing",
}));

function split(text: string, ...patterns: RegExp[]): string {
  return patterns.reduce((result, pattern) => result.replace(pattern, `$&${JOINER}`), text);
}

function withoutReferences(text: string): string {
  return split(text, CLOSING_WORD, ISSUE_NUMBER, MENTION, SKIP_CI);
}

function clean(text: string): string {
  return stripVTControlCharacters(text.toWellFormed())
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(CONTROLS, "");
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}

function title(text: string): string {
  return withoutReferences(clean(text).replace(/\s+/g, " ").trim());
}

function inlineCode(text: string): string {
  // A table or a stray backtick nearby can undo the span, so its contents are made harmless too.
  const code = split(title(text), EMBEDDING);
  const fence = fenceFor(code, 1);
  return `${fence} ${code} ${fence}`;
}

function codeBlock(text: string): string {
  const code = split(withoutReferences(clean(text)), LINE_COMMAND);
  const fence = fenceFor(code, 3);
  return `${fence}text\n${code}\n${fence}`;
}

function defuseNode(node: Nodes): void {
  if (node.type === "heading")
    Object.assign(node, { type: "paragraph", children: [{ type: "strong", children: node.children }] });
  // A bar ends a table's cell even in a code span.
  if (node.type === "inlineCode" && node.value.includes("|"))
    Object.assign(node, { type: "text", value: `\`${node.value}\`` });
  // Some languages are drawn or offered as a change, and not shown.
  if (node.type === "code") Object.assign(node, { lang: "text", meta: null });
  // Character references are decoded by now, and may hide control characters.
  if ("value" in node) node.value = split(withoutReferences(clean(node.value)), EMBEDDING);
  for (const child of childrenOf(node)) defuseNode(child);
}

function prose(text: string): string {
  const source = clean(text).trim();
  const isLine = !source.includes("\n");
  const tree = parseMarkdown(
    source,
    isLine ? [...NEVER_PARSED, ...BLOCKS, "characterReference"] : NEVER_PARSED,
  );
  if (!tree) return isLine ? inlineCode(source) : codeBlock(source);
  defuseNode(tree);
  const markdown = toMarkdown(tree, { bullet: "-", unsafe: FORGE_SIGNS }).trimEnd();
  return split(withoutReferences(markdown), LINE_COMMAND);
}

function commitMessage(text: string): string {
  return split(withoutReferences(clean(text)), TRAILER);
}

/** Makes text from a model or a command safe to post. Each form takes raw text. */
export const defuse = {
  /** One line of plain text, for a pull request's title. */
  title,
  /** A code span with its backticks, on one line. */
  inlineCode,
  /** A fenced block. Put it on lines of its own, not indented. */
  codeBlock,
  /**
   * Keeps emphasis, lists, quotes and code. Headings turn bold, and links, images, tables and HTML show as written.
   * One line gives one line, which fits in a table's cell. Put blank lines around anything longer.
   */
  prose,
  /** It also cannot forge a trailer. Add trailers afterwards. */
  commitMessage,
};
