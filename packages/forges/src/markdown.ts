import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";

/** Parsing takes quadratic time on some input, and anyone can write a comment. */
const MAX_SIGNS = 2000;
const MAX_CHARS = 30_000;
const MAX_DEPTH = 16;
const SIGNS = /[*_`[\]<>]|^[ \t]*(?:[-+*][ \t]+|\d+[.)][ \t]+)+/gm;
const DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){30}/m;

function isWithin(node: Nodes, depth: number): boolean {
  return depth > 0 && childrenOf(node).every((child) => isWithin(child, depth - 1));
}

/** Null for text that would take too long. `without` names constructs that are to stay plain text. */
export function parseMarkdown(text: string, without: string[] = []): Root | null {
  if (text.length > MAX_CHARS || (text.match(SIGNS)?.length ?? 0) > MAX_SIGNS || DEEP.test(text)) return null;
  const tree = fromMarkdown(text, { extensions: [{ disable: { null: without } }] });
  return isWithin(tree, MAX_DEPTH) ? tree : null;
}

export function childrenOf(node: Nodes): Nodes[] {
  return "children" in node ? node.children : [];
}
