import type { Command } from "commander";

export function addAcpCommands(_program: Command, _signal: AbortSignal): void {}
