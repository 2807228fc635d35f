import { WORKSPACE_DIR } from "@nightjar/protocol";
import { type AgentConfig, loadAgentConfig, readableFiles } from "@nightjar/repo-config";
import type { OpenPlugin } from "@nightjar/store";
import type { RunContext } from "../context.ts";
import type { TaskGit } from "../task-git.ts";
import { policyOf } from "../task-policy.ts";

export interface TaskConfig extends AgentConfig {
  /** Less the files that a Read deny hides. */
  plugins: OpenPlugin[];
}

const loaded = new WeakMap<RunContext, Promise<TaskConfig>>();

async function load(run: RunContext, git: TaskGit): Promise<TaskConfig> {
  const { store, lease, repo, journal } = run;
  const { base } = journal.work;
  const mirror = await git.mirror();
  // Another worker may have pinned it.
  if (base) await mirror.ensure(base);
  const [files, stored, policy] = await Promise.all([
    mirror.filesOf(base?.settingsCommit ?? null),
    lease.withRetries(() => store.plugins.open(repo.id)),
    policyOf(run),
  ]);
  const mayRead = (path: string): boolean => policy.denying("read", `${WORKSPACE_DIR}/${path}`) === null;
  const plugins = stored.map((plugin) => ({
    ...plugin,
    read: (paths: string[]) => lease.withRetries(() => plugin.read(paths)),
  }));
  return {
    ...(await loadAgentConfig({ files, mayRead, plugins, trusted: repo.trusted })),
    plugins: plugins.map((plugin) => ({ ...plugin, files: readableFiles(plugin, mayRead) })),
  };
}

/** Read once for each lease, from the pinned commit of the default branch. */
export function agentConfigOf(run: RunContext, git: TaskGit): Promise<TaskConfig> {
  const config = loaded.get(run) ?? load(run, git);
  loaded.set(run, config);
  config.catch(() => loaded.delete(run));
  return config;
}
