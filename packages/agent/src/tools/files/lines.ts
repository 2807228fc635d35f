export const MAX_LINE_CHARS = 2000;

/** A lone CR ends lines only in a file without LF, so that line numbers agree with other programs'. */
export function lineEndingOf(text: string): RegExp {
  return text.includes("\n") ? /\r?\n/g : /\r/g;
}

/** A file's text as the model sees it. */
export function withLf(text: string): string {
  return text.replace(lineEndingOf(text), "\n");
}

export function splitLines(text: string): string[] {
  const lines = text.split(lineEndingOf(text));
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function clipLine(line: string, maxChars: number = MAX_LINE_CHARS, start = 0): string {
  const end = start + maxChars;
  const before = start > 0 ? `[${start} characters …]` : "";
  const after = line.length > end ? `[… ${line.length - end} more characters]` : "";
  return before + line.slice(start, end) + after;
}

export function numbered(line: string, number: number): string {
  return `${number}\t${clipLine(line)}`;
}

/** The leading lines that fit, and always the first. */
export function linesWithin(lines: string[], maxChars: number): string[] {
  let chars = 0;
  const overflow = lines.findIndex((line) => {
    chars += line.length + 1;
    return chars > maxChars;
  });
  return overflow === -1 ? lines : lines.slice(0, Math.max(1, overflow));
}
