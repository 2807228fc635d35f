import {
  describeHandler,
  type EntrySource,
  EXTENSION_LIMITS,
  type HookEntry,
  isRecord,
  type McpServerEntry,
  matcherWarnings,
  mcpNamePart,
  readHooks,
  readMcpServers,
} from "@nightjar/protocol";
import { oneLine } from "./labels.ts";
import { type Json, type Place, pluginRoot } from "./place.ts";

function sourceOf(place: Place, path: string): EntrySource {
  const { plugin } = place;
  return { file: place.qualified(path), ...(plugin && { plugin, pluginRoot: pluginRoot(plugin) }) };
}

function labelOf({ event, matcher, handler }: HookEntry): string {
  return oneLine(`${event}${matcher && ` (${matcher})`}: ${describeHandler(handler)}`, 200);
}

/** The hooks and MCP servers of a repo, and then of its plugins. */
export class Extensions {
  readonly hooks: HookEntry[] = [];
  readonly mcpServers: McpServerEntry[] = [];

  /** With `whyNot`, they are only listed. */
  addHooks(place: Place, path: string, value: unknown, whyNot?: string): void {
    const { hooks, skipped } = readHooks(value, sourceOf(place, path));
    for (const hook of hooks) {
      const isPastLimit = this.hooks.length >= EXTENSION_LIMITS.hooksPerTask;
      const why = whyNot ?? (isPastLimit && `A task runs at most ${EXTENSION_LIMITS.hooksPerTask} hooks.`);
      if (why) place.skip("hooks", path, why, labelOf(hook));
      else {
        this.hooks.push(hook);
        place.note("hooks", labelOf(hook), path, "loaded", matcherWarnings(hook.event, hook.matcher));
      }
    }
    for (const { name, reason } of skipped) place.skip("hooks", path, reason, name);
  }

  /** Plugins' files often lack the `mcpServers` key around their servers. */
  addServers(
    place: Place,
    path: string,
    { $schema: _schema, ...json }: Json,
    disabled: unknown[] = [],
  ): void {
    const wrapped = json.mcpServers ?? (isRecord(json.servers) ? json.servers : json);
    const { servers, skipped } = readMcpServers(wrapped, sourceOf(place, path));
    for (const server of servers) {
      const why = this.#whyNot(server, disabled);
      if (why) place.skip("mcp", path, why, server.name);
      else {
        this.mcpServers.push(server);
        place.note("mcp", server.name, path, "onDemand", []);
      }
    }
    for (const { name, reason } of skipped) place.skip("mcp", path, reason, name);
  }

  #whyNot({ name }: McpServerEntry, disabled: unknown[]): string | null {
    if (disabled.some((each) => mcpNamePart(String(each)) === name))
      return "disabledMcpjsonServers names it.";
    const rival = this.mcpServers.find((server) => server.name === name);
    if (rival) return `${rival.source.file} has a server of the same name.`;
    const { mcpServers: most } = EXTENSION_LIMITS;
    return this.mcpServers.length >= most ? `A task has at most ${most} MCP servers.` : null;
  }
}
