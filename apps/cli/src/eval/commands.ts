import type { Command } from "commander";

export function addEvalCommands(_program: Command, _signal: AbortSignal): void {}
