import { fromMarkdown } from "mdast-util-from-markdown";

type Node = ReturnType<typeof fromMarkdown> | ReturnType<typeof fromMarkdown>["children"][number];

const NOT_SAID = new Set(["blockquote", "code", "inlineCode", "html"]);

function spokenText(node: Node): string {
  if (NOT_SAID.has(node.type)) return " ";
  if ("children" in node) return node.children.map(spokenText).join(" ");
  return node.type === "text" ? node.value : " ";
}

/** Whether Markdown says `@name` outside quotes and code. The name may come with its `@`. */
export function mentions(markdown: string, name: string): boolean {
  const escaped = name.replace(/^@/, "").replace(/[^\w]/g, "\\$&");
  const mention = new RegExp(`(?<![\\w/@.+-])@${escaped}(?![\\w/@-]|\\.\\w)`, "i");
  return mention.test(markdown) && mention.test(spokenText(fromMarkdown(markdown)));
}
