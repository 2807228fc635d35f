export { defuse } from "./defuse.ts";
export { mentions } from "./mention.ts";

export function paragraphs(...blocks: (string | false | null | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}
