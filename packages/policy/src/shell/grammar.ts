import { createRequire } from "node:module";
import { Language, type Node, Parser } from "web-tree-sitter";
import type { Token } from "./word.ts";

/** How the commands of a script follow one another. */
export type Statement =
  | { kind: "command"; tokens: Token[] }
  | { kind: "and" | "or" | "sequence" | "subshell" | "loop" | "function"; body: Statement[] };

export interface Grammar {
  /** Null when the tokens are not a valid script. */
  parse(tokens: Token[]): Statement | null;
}

const KINDS: Record<string, Exclude<Statement["kind"], "command">> = {
  subshell: "subshell",
  pipeline: "subshell",
  for_statement: "loop",
  c_style_for_statement: "loop",
  while_statement: "loop",
  function_definition: "function",
};
const CLOSERS = ["}", ")", "fi", "done", "esac"];
const MAX_TREE_DEPTH = 1000;

let loading: Promise<Grammar> | undefined;

/** Loads once in a process. */
export function loadGrammar(): Promise<Grammar> {
  loading ??= load();
  return loading;
}

async function load(): Promise<Grammar> {
  await Parser.init();
  const file = createRequire(import.meta.url).resolve("tree-sitter-bash/tree-sitter-bash.wasm");
  const parser = new Parser().setLanguage(await Language.load(file));
  return { parse: (tokens) => parse(parser, tokens) };
}

function parse(parser: Parser, tokens: Token[]): Statement | null {
  const { text, groups } = outline(tokens);
  const tree = parser.parse(text);
  try {
    return tree === null || tree.rootNode.hasError ? null : toStatement(tree.rootNode, groups, 0);
  } finally {
    // The tree lives in WebAssembly's memory, which is not collected.
    tree?.delete();
  }
}

/**
 * The script with each run of words and redirects as one plain word, and `groups` to find the run by its offset.
 * The redirects of a compound command are left out. A command's closing newline becomes `;`, since the grammar
 * drops it after a pipeline of three.
 */
function outline(tokens: Token[]): { text: string; groups: Map<number, Token[]> } {
  const groups = new Map<number, Token[]>();
  let text = "";
  let group: Token[] | null = null;
  let previous = "";
  for (const token of tokens) {
    if (token.kind === "syntax" || token.kind === "arithmetic") {
      const arithmetic = previous === "for" ? "((;;))" : "((1))";
      const syntax = token.kind === "syntax" ? token.text : arithmetic;
      const endsCommand = group !== null && previous !== "function";
      text += `${syntax === "\n" && endsCommand ? ";" : syntax} `;
      previous = token.kind === "syntax" ? syntax : ")";
      group = null;
    } else if (group !== null) {
      group.push(token);
    } else if (token.kind === "word" || !CLOSERS.includes(previous)) {
      group = [token];
      groups.set(text.length, group);
      text += "w ";
    }
  }
  return { text, groups };
}

function toStatement(node: Node, groups: Map<number, Token[]>, depth: number): Statement | null {
  if (depth > MAX_TREE_DEPTH) return null;
  if (node.type === "command") {
    const tokens = node.text === "w" ? groups.get(node.startIndex) : undefined;
    return tokens === undefined ? null : { kind: "command", tokens };
  }
  const body = node.namedChildren.map((child) => toStatement(child, groups, depth + 1));
  if (!body.every((statement) => statement !== null)) return null;
  if (node.type === "list") return { kind: node.child(1)?.type === "&&" ? "and" : "or", body };
  return { kind: KINDS[node.type] ?? "sequence", body };
}

/** The best reading of what does not parse: bash still runs the lines before a syntax error. */
export function guessStatement(tokens: Token[]): Statement {
  const { groups } = outline(tokens);
  return {
    kind: "sequence",
    body: [...groups.values()].map((group) => ({ kind: "command", tokens: group })),
  };
}
