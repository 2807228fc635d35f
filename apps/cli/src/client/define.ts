import type { Command } from "commander";
import { EXIT } from "./exit-codes.ts";
import { withServerOptions } from "./server-options.ts";

export const JSON_FLAG = ["--json", "print JSON, for scripts"] as const;
export const TASK = ["<task>", "a task's id, short id, branch or page"] as const;

export interface Definition {
  description: string;
  /** Shown as they are typed. */
  examples: string[];
  notes?: string;
}

export function withHelp(command: Command, { description, examples, notes }: Definition): Command {
  const text = ["", "Examples:", ...examples.map((line) => `  ${line}`), ...(notes ? ["", notes] : [])];
  return command
    .description(description)
    .addHelpText("after", text.join("\n"))
    .showHelpAfterError("Add --help for the options and examples.")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage));
}

/** A command that calls a server. */
export function define(command: Command, definition: Definition): Command {
  withServerOptions(withHelp(command, definition).optionsGroup("Server:"));
  return command.optionsGroup("Options:");
}

/** Loads a command's work only when it is run. Unless it `stopsItself`, Ctrl-C does not wait for it. */
export async function perform(
  work: () => Promise<void>,
  signal: AbortSignal,
  stopsItself = false,
): Promise<void> {
  const { invoke, untilStopped } = await import("./invoke.ts");
  await invoke(stopsItself ? work() : untilStopped(work(), signal), signal);
}
