import {
  defineTool,
  MAX_RESULT_CHARS,
  type Surroundings,
  type Tool,
  type ToolResult,
  toolError,
} from "@nightjar/agent";
import { type Catalog, type McpTool, searchTools } from "@nightjar/mcp";
import type { McpServerEntry } from "@nightjar/protocol";
import pLimit from "p-limit";
import { z } from "zod";
import { destinationFor } from "./dial.ts";
import { askingForHosts } from "./hosts.ts";
import type { Servers, Used } from "./servers.ts";

const STARTING_AT_ONCE = 6;
/** With more stdio servers than this, those that a search has no use for are stopped again. */
const KEPT_RUNNING = 4;
const SCHEMAS = 5;
const OTHER_NAMES = 20;

const Search = z.object({
  query: z
    .string()
    .max(2000)
    .default("")
    .describe("Keywords, or whole tool names. Leave out to list the names."),
  server: z.string().optional().describe("Search only this server."),
});
type Search = z.infer<typeof Search>;

interface Listing {
  entry: McpServerEntry;
  used: Used<Catalog>;
  tools: McpTool[];
}

/** Whole schemas only: one that was cut would be worse than none. */
function describeFound(found: McpTool[]): string {
  const schemas: string[] = [];
  let roomChars = MAX_RESULT_CHARS;
  for (const { name, description, inputSchema } of found.slice(0, SCHEMAS)) {
    const line = JSON.stringify({ name, description, inputSchema });
    roomChars -= line.length;
    if (roomChars < 0 && schemas.length > 0) break;
    schemas.push(line);
  }
  const others = found.slice(schemas.length, schemas.length + OTHER_NAMES).map(({ name }) => name);
  const more =
    others.length > 0 ? `\nAlso found. Search for a name to see its schema: ${others.join(", ")}` : "";
  return `Call these with CallTool:\n${schemas.join("\n")}${more}`;
}

function describeAll(listings: Listing[], query: string): string {
  const names = listings.flatMap(({ tools }) => tools.map(({ name }) => name));
  if (names.length === 0) return "No tools were found.";
  return `${query ? "No tool fits that. " : ""}Search for one of these names to see its schema:\n${names.join("\n")}`;
}

/** A server's instructions are given when it has started and been of use, or is asked for by name. */
function notesOn({ entry, used, tools }: Listing, found: McpTool[], isNamed: boolean): string[] {
  const { name } = entry;
  if ("failure" in used)
    return [
      `The server ${name} is not available. ${used.failure}${isNamed ? "" : ` To try it again, search with server "${name}".`}`,
    ];
  const isNews = used.events.length > 0 && found.slice(0, SCHEMAS).some((tool) => tools.includes(tool));
  const { instructions } = used.value;
  return instructions && (isNamed || isNews) ? [`The server ${name} says of itself:\n${instructions}`] : [];
}

export function searchTool(entries: McpServerEntry[], servers: Servers, around: Surroundings): Tool {
  const names = entries.map(({ name }) => name).join(", ");

  async function list(entry: McpServerEntry, isNamed: boolean): Promise<Listing> {
    const failure = isNamed ? undefined : servers.whyHung(entry, around.sandbox);
    const used = failure
      ? { failure, events: [] }
      : await servers.use(entry, around, (server, visit) => server.list(visit));
    const listed = "value" in used ? used.value.tools : [];
    return {
      entry,
      used,
      tools: listed.filter(({ name }) => around.offers(name) && servers.ownerOf(name) === entry),
    };
  }

  async function search(wanted: McpServerEntry[], query: string, isNamed: boolean): Promise<ToolResult> {
    const isCrowded = wanted.filter(({ type }) => type === "stdio").length > KEPT_RUNNING;
    const listings = await pLimit(STARTING_AT_ONCE).map(wanted, async (entry) => {
      const listing = await list(entry, isNamed);
      if (isCrowded && entry.type === "stdio") servers.server(entry, around.sandbox).rest();
      return listing;
    });
    const found = searchTools(
      listings.flatMap(({ tools }) => tools),
      query,
    );
    const notes = listings.flatMap((listing) => notesOn(listing, found, isNamed));
    const failures = listings.filter(({ used }) => "failure" in used).length;
    return {
      // An error asks for refused hosts, and a search that found something should not stop for another server's.
      isError: failures === listings.length || (failures > 0 && query !== "" && found.length === 0),
      text: [found.length > 0 ? describeFound(found) : describeAll(listings, query), ...notes].join("\n\n"),
      events: listings.flatMap(({ used }) => used.events),
    };
  }

  return defineTool({
    name: "ToolSearch",
    description: `Find tools of the repo's MCP servers, with their schemas. The servers: ${names}.`,
    input: Search,
    changesFiles: false,
    async prepare({ query, server }: Search) {
      const words = query
        .replace(/^\s*select:/, "")
        .split(/[\s,]+/)
        .filter(Boolean);
      const owners = words.map((word) => servers.ownerOf(word));
      const areNames = owners.length > 0 && owners.every((owner) => owner !== undefined);
      const wanted = entries.filter((entry) =>
        server ? entry.name === server : !areNames || owners.includes(entry),
      );
      const [only] = wanted;
      if (!only) return toolError(`There is no such server. The servers are ${names}.`);
      const isNamed = Boolean(server) || areNames;
      return {
        action: { kind: "other", tool: "ToolSearch" },
        destination: wanted.length === 1 ? destinationFor(only, around) : undefined,
        preview: async () => ({
          kind: "text",
          text: `List the tools of ${wanted.map(({ name }) => name).join(", ")}`,
        }),
        run: () => askingForHosts(around, "ToolSearch", () => search(wanted, query.trim(), isNamed)),
      };
    },
  });
}
