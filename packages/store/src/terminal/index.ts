import type { Basics } from "../basics.ts";

export type TerminalParts = Record<never, never>;

export function terminalParts(_basics: Basics): TerminalParts {
  return {};
}
