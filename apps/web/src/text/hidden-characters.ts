import { HIDDEN_CHARACTER } from "@nightjar/protocol";

export interface TextPart {
  /** For a hidden character, its code point, such as `U+202E`. */
  text: string;
  hidden: boolean;
}

export function hasHidden(text: string): boolean {
  return HIDDEN_CHARACTER.test(text);
}

export function revealHidden(text: string): TextPart[] {
  return text.split(HIDDEN_CHARACTER).map((part, index) => {
    if (index % 2 === 0) return { text: part, hidden: false };
    const hex = (part.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return { text: `U+${hex.padStart(4, "0")}`, hidden: true };
  });
}
