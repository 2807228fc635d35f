import type { RepoSettings, ServerPolicy } from "@nightjar/protocol";
import type { PolicyLayer } from "./policy.ts";

export interface LayerSources {
  server: Omit<ServerPolicy, "allowTerminal">;
  repo?: { settings: RepoSettings; trusted: boolean };
  task?: RepoSettings[];
  files?: RepoSettings[];
}

/** Strongest first. */
export function layersOf({ server, repo, task = [], files = [] }: LayerSources): PolicyLayer[] {
  const noBypass: RepoSettings = { permissions: { disableBypassPermissionsMode: "disable" } };
  const layers = (name: PolicyLayer["name"], all: RepoSettings[], mayLoosen = true): PolicyLayer[] =>
    all.map((settings) => ({ name, settings, mayLoosen }));
  return [
    ...layers("server", server.allowBypass ? [server.settings] : [server.settings, noBypass]),
    ...layers("repo", repo ? [repo.settings] : []),
    ...layers("task", task),
    ...layers("files", files, repo?.trusted === true),
  ];
}
