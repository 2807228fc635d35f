import type { Basics } from "../basics.ts";
import { Terminals } from "./terminals.ts";

export interface TerminalParts {
  terminals: Terminals;
}

export function terminalParts(basics: Basics): TerminalParts {
  return { terminals: new Terminals(basics) };
}
