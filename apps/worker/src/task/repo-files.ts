import type { PolicyLayer } from "@nightjar/policy";
import type { Repo } from "@nightjar/protocol";
import { readPolicyFiles, type SettingsFiles } from "@nightjar/repo-config";
import type { Mirror } from "@nightjar/workspace";

/** Read from the pinned commit of the default branch, so that no agent can rewrite its own rules. */
export async function readSettingsFiles(mirror: Mirror, commit: string | null): Promise<SettingsFiles> {
  return readPolicyFiles(await mirror.filesOf(commit));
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
