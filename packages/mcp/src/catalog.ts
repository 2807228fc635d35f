import { mcpNamePart, type ToolDefinition } from "@nightjar/protocol";
import { z } from "zod";
import { MCP_LIMITS } from "./limits.ts";

const MAX_WARNINGS = 20;

const ListedTool = z.object({
  name: z.string().min(1).max(MCP_LIMITS.toolNameChars),
  description: z.string().nullish(),
  inputSchema: z.record(z.string(), z.unknown()).nullish(),
  execution: z.object({ taskSupport: z.string().nullish() }).nullish(),
});

/** Its `name` is the whole `mcp__server__tool`. */
export interface McpTool extends ToolDefinition {
  /** As the server spells it. */
  ownName: string;
}

export interface Catalog {
  tools: McpTool[];
  /** The server's own words on how to use it. */
  instructions: string;
  /** Why each tool that is not among `tools` was left out. */
  warnings: string[];
}

export function toolPrefix(server: string): string {
  return `mcp__${server}__`;
}

function readTool(server: string, listed: unknown): McpTool | string {
  const parsed = ListedTool.safeParse(listed);
  if (!parsed.success)
    return `A tool was left out: its \`${parsed.error.issues[0]?.path.join(".")}\` is not valid.`;
  const { name: ownName, description, inputSchema, execution } = parsed.data;
  const { $schema: _dialect, ...schema } = inputSchema ?? { type: "object" };
  if (execution?.taskSupport === "required") return `${ownName} was left out: it runs only as an MCP task.`;
  if (JSON.stringify(schema).length > MCP_LIMITS.schemaChars)
    return `${ownName} was left out: its schema is longer than ${MCP_LIMITS.schemaChars} characters.`;
  return {
    name: toolPrefix(server) + mcpNamePart(ownName),
    description: (description ?? "").slice(0, MCP_LIMITS.descriptionChars),
    inputSchema: schema,
    ownName,
  };
}

/** One bad tool never hides the others. */
export function readCatalog(server: string, listed: unknown[], instructions = ""): Catalog {
  const tools = new Map<string, McpTool>();
  const warnings =
    listed.length > MCP_LIMITS.tools ? [`Only its first ${MCP_LIMITS.tools} tools are offered.`] : [];
  for (const tool of listed.slice(0, MCP_LIMITS.tools).map((entry) => readTool(server, entry))) {
    if (typeof tool === "string") warnings.push(tool);
    else if (tools.has(tool.name)) warnings.push(`${tool.ownName} was left out: another tool has its name.`);
    else tools.set(tool.name, tool);
  }
  if (warnings.length > MAX_WARNINGS) {
    warnings.splice(
      MAX_WARNINGS,
      Number.POSITIVE_INFINITY,
      `${warnings.length - MAX_WARNINGS} more were left out.`,
    );
  }
  return {
    tools: [...tools.values()],
    instructions: instructions.slice(0, MCP_LIMITS.descriptionChars),
    warnings,
  };
}
