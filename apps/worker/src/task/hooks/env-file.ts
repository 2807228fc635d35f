import type { Surroundings } from "@nightjar/agent";
import type { Sandbox } from "@nightjar/sandbox";
import { variablesIn } from "../repo-programs.ts";
import { HOOKS_DIR } from "./files.ts";

export const ENV_FILE = `${HOOKS_DIR}/env`;
const OF_THE_SHELL = ["_", "PWD", "OLDPWD", "SHLVL"];

/** By sandbox, since one that is parked outlasts the lease. */
const known = new WeakMap<Sandbox, Record<string, string>>();

export function forgetExported(sandbox: Sandbox): void {
  known.delete(sandbox);
}

async function readExported({ sandbox, variables }: Surroundings): Promise<Record<string, string>> {
  if ((await sandbox.stat(ENV_FILE)).size === 0) return {};
  const before = await variablesIn(sandbox, variables);
  const after = await variablesIn(sandbox, variables, `set -a; . ${ENV_FILE}`);
  return Object.fromEntries(
    Object.entries(after).filter(([name, value]) => value !== before[name] && !OF_THE_SHELL.includes(name)),
  );
}

/** What SessionStart hooks have put into CLAUDE_ENV_FILE. */
export async function exportedVariables(around: Surroundings): Promise<Record<string, string>> {
  const exported = known.get(around.sandbox) ?? (await readExported(around));
  known.set(around.sandbox, exported);
  return exported;
}
