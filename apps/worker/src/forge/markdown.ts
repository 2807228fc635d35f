import { clipMiddle } from "@nightjar/agent";
import { defuse } from "@nightjar/forges/text";
import { clipped } from "@nightjar/protocol";

const LINE_CHARS = 300;

export function code(text: string): string {
  return defuse.inlineCode(clipped(text, LINE_CHARS));
}

export function line(text: string, maxChars = LINE_CHARS): string {
  return defuse.prose(clipped(text, maxChars).replace(/\s+/g, " ").trim());
}

/** A bar ends a table's cell even inside a code span, and forges differ on how to escape it there. */
export function codeInCell(text: string): string {
  return text.includes("|") ? line(text) : code(text);
}

/** `summary` goes into HTML, so it must be our own words. */
export function folded(summary: string, content: string): string {
  return `<details><summary>${summary}</summary>\n\n${content}\n\n</details>`;
}

/** The first `maxItems` of a list that has `count` in all. */
export function bullets(items: string[], maxItems: number, count = items.length): string {
  const shown = items.slice(0, maxItems);
  const rest = count > shown.length ? [`and ${count - shown.length} more`] : [];
  return [...shown, ...rest].map((item) => `- ${item}`).join("\n");
}

/** In a block quote, so that nothing of the agent's can pass for ours. */
export function agentsWords(text: string, maxChars: number): string {
  return defuse.prose(clipMiddle(text, maxChars)).replace(/^/gm, "> ");
}
