import { CLIENT_VARIABLES } from "./client/server-options.ts";
import { readSettings, type Settings, unknownVariables } from "./settings.ts";
import { tell } from "./terminal.ts";

/** The process's own settings, with a warning for each variable that looks like one and is not. */
export function settingsFor(command: string): Settings {
  for (const name of unknownVariables(process.env)) {
    if (CLIENT_VARIABLES.includes(name)) continue;
    tell(`Warning: ${name} is not a setting, and is ignored. docs/running.md lists them.`);
  }
  return readSettings(process.env, command);
}
