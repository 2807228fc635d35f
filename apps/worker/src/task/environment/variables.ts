import { REPORTS_VARIABLE, STATE_DIR, type Variables } from "@nightjar/protocol";
import { type Sandbox, SandboxFileError } from "@nightjar/sandbox";
import type { Toolchain } from "../../disks.ts";

export const REPORTS_DIR = `${STATE_DIR}/reports`;

const OWN_PATH = /\$PATH\b|\$\{PATH\}/g;

/** The sandbox's own folders are never left out, since bash itself is found through them. */
async function pathFor(
  sandbox: Sandbox,
  wanted: string | undefined,
  { path }: Toolchain,
): Promise<Variables> {
  if (wanted === undefined && path.length === 0) return {};
  const argv = ["bash", "--norc", "-c", 'printf %s "$PATH"'];
  const { stdout } = await sandbox.exec({ argv, maxOutputBytes: 64 * 1024, timeoutMs: 120_000 });
  const own = [...path, stdout.toString()].join(":");
  const folders = `${wanted?.replace(OWN_PATH, () => own) ?? ""}:${own}`.split(":");
  return { PATH: [...new Set(folders.filter(Boolean))].join(":") };
}

/** For setup, services, checks and the agent's commands. Secrets come on top. */
export async function variablesFor(
  sandbox: Sandbox,
  repo: Variables,
  toolchain: Toolchain,
): Promise<Variables> {
  const path = await pathFor(sandbox, repo.PATH, toolchain);
  return { ...toolchain.variables, ...repo, ...path, [REPORTS_VARIABLE]: REPORTS_DIR };
}

/** Some test runners do not make the folder of their report. */
export async function makeReportsFolder(sandbox: Sandbox): Promise<void> {
  await sandbox.writeFile(`${REPORTS_DIR}/.keep`, new Uint8Array()).catch((error: unknown) => {
    if (!(error instanceof SandboxFileError)) throw error;
  });
}
