import type { AddOn } from "@nightjar/agent";
import type { McpServerEntry } from "@nightjar/protocol";
import type { RunContext } from "../context.ts";
import type { InstallPlugins } from "../repo-programs.ts";

/** A worker whose repos have no servers never loads the SDK. */
export async function mcpAddOn(
  run: RunContext,
  entries: McpServerEntry[],
  installPlugins: InstallPlugins,
): Promise<AddOn> {
  if (entries.length === 0) return {};
  const { createMcpAddOn } = await import("./add-on.ts");
  return createMcpAddOn({ run, entries, installPlugins });
}
