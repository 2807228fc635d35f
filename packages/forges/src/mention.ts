import type { Nodes } from "mdast";
import { childrenOf, parseMarkdown } from "./markdown.ts";

/** GitLab's quote of several lines. */
const FENCED_QUOTE = /^>>>[ \t]*\r?\n[\s\S]*?^>>>[ \t]*\r?$/gm;
const OPENING_CHARS = 1500;

function spokenText(node: Nodes): string {
  if (node.type === "text") return node.value;
  return node.type === "blockquote" ? "" : childrenOf(node).map(spokenText).join(" ");
}

/** Whether Markdown says `@name` outside quotes and code. Of a text too tangled to parse, only the opening counts. */
export function mentions(markdown: string, name: string): boolean {
  const mention = new RegExp(
    `(?<![\\w/@.+-])@${RegExp.escape(name.replace(/^@/, ""))}(?![\\w/@-]|\\.\\w)`,
    "i",
  );
  if (!mention.test(markdown)) return false;
  const unquoted = markdown.replace(FENCED_QUOTE, "");
  const tree = parseMarkdown(unquoted) ?? parseMarkdown(unquoted.slice(0, OPENING_CHARS));
  return tree !== null && mention.test(spokenText(tree));
}
