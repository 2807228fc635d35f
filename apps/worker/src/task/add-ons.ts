import type { AddOn } from "@nightjar/agent";
import { configAddOn } from "./config/add-on.ts";
import { installPlugins as install } from "./config/install.ts";
import { agentConfigOf } from "./config/load.ts";
import type { RunContext } from "./context.ts";
import { hooksAddOn } from "./hooks/index.ts";
import { mcpAddOn } from "./mcp/index.ts";
import type { InstallPlugins } from "./repo-programs.ts";
import { findModel } from "./subagents/find-model.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskModels } from "./task-models.ts";

/** Made once for each lease, after the base is pinned. */
export async function addOnsFor(
  run: RunContext,
  { git, models }: { git: TaskGit; models: TaskModels },
): Promise<AddOn[]> {
  const { hooks, mcpServers } = await agentConfigOf(run, git);
  const installPlugins: InstallPlugins = (sandbox) => install(run, git, sandbox);
  return [
    await configAddOn(run, git),
    hooksAddOn(run, hooks, {
      installPlugins,
      findModel: (named) => models.for(findModel(models.saved, named) ?? "").primary,
    }),
    await mcpAddOn(run, mcpServers, installPlugins),
  ];
}
