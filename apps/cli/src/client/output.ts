import { styleText } from "node:util";
import { printable, printableJson, spelledOut } from "../terminal.ts";

export type Style = Parameters<typeof styleText>[0];

/** Makes text safe, and then colours it if its stream takes colour. All that is shown passes through one. */
export type Paint = (text: string, style?: Style) => string;

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return (text, style) => (style && text ? styleText(style, printable(text), { stream }) : printable(text));
}

/** Writes a result. It waits for a slow reader, and rejects when the reader has gone or the disk is full. */
export function write(data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(data, (error) => (error ? reject(error) : resolve()));
  });
}

/** The lines must have been painted. */
export function printLines(lines: string[]): Promise<void> {
  return write(lines.map((line) => `${line}\n`).join(""));
}

export function printJson(value: unknown): Promise<void> {
  return write(`${printableJson(value)}\n`);
}

export function indented(text: string, by = "  "): string[] {
  return text
    .replace(/\n+$/, "")
    .split("\n")
    .map((line) => line && by + line);
}

const DIFF_STYLES: [RegExp, Style][] = [
  [/^(diff |index |--- |\+\+\+ )/, "bold"],
  [/^@@/, "cyan"],
  [/^\+/, "green"],
  [/^-/, "red"],
];

export function diffLines(diff: string, paint: Paint, by = ""): string[] {
  return indented(spelledOut(diff), "").map(
    (line) => by + paint(line, DIFF_STYLES.find(([pattern]) => pattern.test(line))?.[1]),
  );
}
