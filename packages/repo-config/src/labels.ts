import { CONFIG_LIMITS } from "./limits.ts";

export function oneLine(text: string, maxChars: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
}

/** Something that can follow a slash, and stand in a list. */
export function asName(text: string): string {
  return text
    .replace(/[^\p{L}\p{M}\p{N}_.:/-]+/gu, "-")
    .slice(0, CONFIG_LIMITS.nameChars)
    .toWellFormed();
}
