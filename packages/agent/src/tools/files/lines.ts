const MAX_LINE_CHARS = 2000;

export const LINE_ENDING = /\r\n|\r|\n/g;

export function withLf(text: string): string {
  return text.replace(LINE_ENDING, "\n");
}

export function splitLines(text: string): string[] {
  const lines = text.split(LINE_ENDING);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function clipLine(line: string, maxChars: number = MAX_LINE_CHARS): string {
  const rest = line.length > maxChars ? `[… ${line.length - maxChars} more characters]` : "";
  return line.slice(0, maxChars).toWellFormed().replaceAll("\0", "␀") + rest;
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
