import type { RepoSettings } from "../settings.ts";

/** The lists whose entries answer an approval before it is asked. */
export function grantsIn({ permissions, sandbox }: RepoSettings = {}): Record<string, string[]> {
  return {
    "permissions.allow": permissions?.allow ?? [],
    "permissions.allowedTools": permissions?.allowedTools ?? [],
    "permissions.network.allow": permissions?.network?.allow ?? [],
    "sandbox.network.allowedDomains": sandbox?.network?.allowedDomains ?? [],
  };
}
