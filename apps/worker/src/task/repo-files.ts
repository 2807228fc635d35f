import { readPolicyFiles, type SettingsFiles } from "@nightjar/repo-config";
import type { Mirror } from "@nightjar/workspace";

/** Read from the pinned commit of the default branch, so that no agent can rewrite its own rules. */
export async function readSettingsFiles(mirror: Mirror, commit: string | null): Promise<SettingsFiles> {
  return readPolicyFiles(await mirror.filesOf(commit));
}
