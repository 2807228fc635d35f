import MiniSearch from "minisearch";
import type { McpTool } from "./catalog.ts";

const WORD_BREAK = /[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u;

/** The tools that a query names in full, or else those that fit its words, best first. */
export function searchTools(tools: McpTool[], query: string): McpTool[] {
  const words = new Set(query.replace(/^\s*select:/, "").split(/[\s,]+/));
  const named = tools.filter(({ name }) => words.has(name));
  if (named.length > 0) return named;
  const index = new MiniSearch({
    fields: ["name", "description"],
    tokenize: (text) => text.split(WORD_BREAK),
    searchOptions: { boost: { name: 3 }, prefix: true, fuzzy: 0.15 },
  });
  index.addAll(
    tools.map(({ name, description }, id) => ({ id, name: name.replace(/^mcp__/, ""), description })),
  );
  return index.search(query.replaceAll("mcp__", "")).flatMap(({ id }) => tools[id] ?? []);
}
