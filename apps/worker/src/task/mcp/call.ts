import {
  defineTool,
  type Surroundings,
  type Tool,
  type ToolResult,
  toolError,
  viewBinary,
} from "@nightjar/agent";
import { type McpResult, toolPrefix } from "@nightjar/mcp";
import type { McpServerEntry } from "@nightjar/protocol";
import { z } from "zod";
import { destinationFor } from "./dial.ts";
import { askingForHosts } from "./hosts.ts";
import type { Servers } from "./servers.ts";

const USUAL_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 3_600_000;
const RESTARTED =
  "The server was started again for this call, so whatever earlier calls had set up in it is gone.";

function timeoutMsOf({ timeoutMs }: McpServerEntry, { policy }: Surroundings): number {
  const { mcpMs } = policy.timeouts;
  return Math.min(timeoutMs ?? mcpMs ?? USUAL_TIMEOUT_MS, mcpMs ?? MAX_TIMEOUT_MS);
}

function wasCalledBefore({ name }: McpServerEntry, { log }: Surroundings): boolean {
  return log.events.some(
    ({ type, data }) =>
      type === "tool.finished" && data.outcome === "ok" && data.name.startsWith(toolPrefix(name)),
  );
}

async function present(
  { isError, text, images: [first, ...others] }: McpResult,
  notes: string[],
): Promise<ToolResult> {
  const viewed = first && (await viewBinary("The result's attachment", first.length, first));
  const leftOut = others.length > 0 ? `${others.length} more images were left out.` : "";
  const parts = [text.trim(), viewed?.text, leftOut].filter(Boolean);
  const said = parts.length > 0 ? parts : ["The tool gave no output."];
  return { isError, text: [...said, ...notes].join("\n\n"), image: viewed?.image };
}

/** Nothing is started until the call has been allowed. */
export function serverTool(
  name: string,
  entry: McpServerEntry,
  servers: Servers,
  around: Surroundings,
): Tool {
  async function run(input: Record<string, unknown>): Promise<ToolResult> {
    const timeoutMs = timeoutMsOf(entry, around);
    const used = await servers.use(entry, around, (server, visit) =>
      server.call(name, input, { ...visit, timeoutMs }),
    );
    const notes = "value" in used && used.value.isFirst && wasCalledBefore(entry, around) ? [RESTARTED] : [];
    const told =
      "value" in used
        ? await present(used.value, notes)
        : toolError(`The call to the MCP server ${entry.name} failed. ${used.failure}`);
    return { ...told, events: used.events };
  }

  const inSandbox = entry.type === "stdio";
  return defineTool({
    name,
    description: "",
    input: z.record(z.string(), z.unknown()),
    keepsNulls: true,
    changesFiles: inSandbox,
    prepare: async (input) => ({
      action: { kind: "other", tool: name, inSandbox },
      destination: destinationFor(entry, around),
      preview: async () => ({ kind: "text", text: `${name}\n${JSON.stringify(input, null, 2)}` }),
      run: () => askingForHosts(around, name, () => run(input)),
    }),
  });
}
