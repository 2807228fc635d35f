/** Longer lines are minified code or data. */
const LINE_CHARS = 500;

export interface Line {
  number: number;
  text: string;
}

/** The lines that `text` has more often than `other`. One that only moved, or was indented, is not among them. */
export function linesOnlyIn(text: string, other: string): Line[] {
  const spare = new Map<string, number>();
  for (const line of other.split("\n")) spare.set(line.trim(), (spare.get(line.trim()) ?? 0) + 1);
  return text.split("\n").flatMap((whole, index) => {
    const line = whole.trim();
    const left = spare.get(line) ?? 0;
    spare.set(line, left - 1);
    return left > 0 || line === ""
      ? []
      : { number: index + 1, text: line.slice(0, LINE_CHARS).toWellFormed() };
  });
}
