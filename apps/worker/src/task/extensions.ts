import type { AddOn } from "@nightjar/agent";
import type { AddOnParts } from "./add-ons.ts";
import { installPlugins as install } from "./config/install.ts";
import { agentConfigOf } from "./config/load.ts";
import type { RunContext } from "./context.ts";
import { hooksAddOn } from "./hooks/index.ts";
import { mcpAddOn } from "./mcp/index.ts";
import type { InstallPlugins } from "./repo-programs.ts";
import { findModel } from "./subagents/find-model.ts";

/** Hooks and MCP servers. */
export async function extensionAddOns(run: RunContext, { git, models }: AddOnParts): Promise<AddOn[]> {
  const { hooks, mcpServers } = await agentConfigOf(run, git);
  const installPlugins: InstallPlugins = (sandbox) => install(run, git, sandbox);
  return [
    hooksAddOn(run, hooks, {
      installPlugins,
      findModel: (named) => models.for(findModel(models.saved, named) ?? "").primary,
    }),
    await mcpAddOn(run, mcpServers, installPlugins),
  ];
}
