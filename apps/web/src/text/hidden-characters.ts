/** Characters that draw nothing, pass for a space, or reorder their neighbours. Tab and newline are honest. */
const HIDDEN = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

export interface TextPart {
  /** For a hidden character, its code point, such as `U+202E`. */
  text: string;
  hidden: boolean;
}

export function hasHidden(text: string): boolean {
  return HIDDEN.test(text);
}

export function revealHidden(text: string): TextPart[] {
  return text.split(HIDDEN).map((part, index) => {
    if (index % 2 === 0) return { text: part, hidden: false };
    const hex = (part.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return { text: `U+${hex.padStart(4, "0")}`, hidden: true };
  });
}
