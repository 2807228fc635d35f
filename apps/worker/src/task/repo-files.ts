import { type PolicyLayer, readSettingsFile } from "@nightjar/policy";
import type { Repo } from "@nightjar/protocol";
import type { Mirror } from "@nightjar/workspace";

const SETTINGS_FILES = [".claude/settings.json", ".claude/settings.local.json"];
const SETTINGS_BYTES = 256 * 1024;

export type RepoSettingsFiles =
  { ok: true; settings: PolicyLayer["settings"][]; notices: string[] } | { ok: false; message: string };

/** Read from the pinned commit of the default branch, so that no agent can rewrite its own rules. */
export async function readSettingsFiles(mirror: Mirror, commit: string | null): Promise<RepoSettingsFiles> {
  const found: RepoSettingsFiles = { ok: true, settings: [], notices: [] };
  for (const path of SETTINGS_FILES) {
    const file = commit && (await mirror.readFile(commit, path, SETTINGS_BYTES));
    if (!file) continue;
    if (file.truncated) return { ok: false, message: `${path} is larger than ${SETTINGS_BYTES / 1024} KiB.` };
    const read = readSettingsFile(path, file.bytes);
    if (!read.ok) return read;
    found.settings.push(read.settings);
    found.notices.push(...read.notices);
  }
  return found;
}

/** Nothing else would say why a call is asked for, or a host refused, that the repo's file allows. */
export function noticesOnTrust(
  files: PolicyLayer["settings"][],
  { trusted }: Pick<Repo, "trusted">,
): string[] {
  const allows = files.flatMap(({ permissions, sandbox }) => [
    permissions?.allow,
    permissions?.network?.allow,
    sandbox?.network?.allowedDomains,
  ]);
  if (trusted || !allows.some((list) => list?.length)) return [];
  return [
    "The allow rules and allowed hosts in the repo's own settings count only once an admin marks the repo trusted.",
  ];
}
