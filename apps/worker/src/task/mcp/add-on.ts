import { type AddOn, callTool } from "@nightjar/agent";
import { toolPrefix } from "@nightjar/mcp";
import { serverTool } from "./call.ts";
import { searchTool } from "./search.ts";
import { Servers, type ServersParts } from "./servers.ts";

export function createMcpAddOn(parts: ServersParts): AddOn {
  const servers = new Servers(parts);
  return {
    async tools(around) {
      const offered = parts.entries.filter(({ name }) => around.policy.offers(toolPrefix(name)));
      return offered.length === 0 ? [] : [searchTool(offered, servers, around), callTool];
    },
    async deferredTool(name, around) {
      const entry = servers.ownerOf(name);
      return entry && serverTool(name, entry, servers, around);
    },
    close: async () => servers.letGo(),
  };
}
