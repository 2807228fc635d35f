import type { EntrySource } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";

const MAX_VARIABLES_BYTES = 1024 * 1024;
const TIMEOUT_MS = 30_000;

/** Makes sure that a plugin's files are in a sandbox. */
export type InstallPlugins = (sandbox: Sandbox) => Promise<unknown>;

/** The variables by which a repo's hooks and servers find their files. */
export function folderVariables(root: string, source: EntrySource | null): Record<string, string> {
  const pluginRoot = source?.pluginRoot;
  return {
    CLAUDE_PROJECT_DIR: root,
    ...(pluginRoot && { CLAUDE_PLUGIN_ROOT: pluginRoot, CLAUDE_PLUGIN_DATA: `${pluginRoot}.data` }),
  };
}

/** All that a command would have, after `script` has run in its shell. */
export async function variablesIn(
  sandbox: Sandbox,
  env: Record<string, string>,
  script = ":",
): Promise<Record<string, string>> {
  const chunks: Buffer[] = [];
  await sandbox.spawn({
    argv: ["bash", "-c", `{ ${script}; } >/dev/null; command -p env -0`],
    ...{ env, maxOutputBytes: MAX_VARIABLES_BYTES, timeoutMs: TIMEOUT_MS },
    onOutput: (chunk) => chunks.push(chunk),
  });
  const entries = Buffer.concat(chunks).toString().split("\0").slice(0, -1);
  return Object.fromEntries(
    entries
      .flatMap((entry) => [/^(\w+)=(.*)$/s.exec(entry)?.slice(1) ?? []])
      .filter((pair) => pair.length > 0),
  );
}
