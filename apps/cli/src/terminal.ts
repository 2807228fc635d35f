import { stripVTControlCharacters } from "node:util";

/** Messages can quote a repo or a model, whose text must not steer the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

export function tell(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}
