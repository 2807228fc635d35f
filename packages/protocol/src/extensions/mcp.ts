import { z } from "zod";
import {
  describeFault,
  EntrySource,
  EXTENSION_LIMITS,
  FilledText,
  ignoredFields,
  isRecord,
  LooseMap,
  LooseTexts,
  type SkippedEntry,
  withoutNullFields,
} from "./entries.ts";

const MAX_NAME_CHARS = 100;
const MIN_TIMEOUT_MS = 1000;
const SIGN_IN_FIELDS = ["headersHelper", "oauth"];

export const McpTransport = z.enum(["stdio", "http", "sse"]);
export type McpTransport = z.infer<typeof McpTransport>;

const Texts = z.record(z.string(), z.string());
const shared = {
  /** As in `mcp__NAME__tool`. */
  name: z.string(),
  /** For each call. */
  timeoutMs: z.number().optional(),
  source: EntrySource,
};

/** Its `${VARIABLES}` are expanded only when it is started. */
export const McpServerEntry = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("stdio"),
    command: z.string(),
    args: z.array(z.string()),
    env: Texts,
    ...shared,
  }),
  z.object({ type: z.enum(["http", "sse"]), url: z.string(), headers: Texts, ...shared }),
]);
export type McpServerEntry = z.infer<typeof McpServerEntry>;

/** A server's or tool's name as it stands in `mcp__server__tool`. */
export function mcpNamePart(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

const timeout = z.coerce.number("must be a number of milliseconds").optional();
const remote = { url: FilledText, headers: LooseMap.default({}), timeout };
const WRITTEN_SERVERS = {
  stdio: z.object({
    type: z.literal("stdio"),
    command: FilledText,
    args: LooseTexts.default([]),
    env: LooseMap.default({}),
    timeout,
  }),
  http: z.object({ type: z.literal("http"), ...remote }),
  sse: z.object({ type: z.literal("sse"), ...remote }),
};

/** Gives the reason when the server cannot be used. */
function readServer(key: string, value: unknown, source: EntrySource): McpServerEntry | string {
  if (key === "" || key.length > MAX_NAME_CHARS) return `Its name must be 1 to ${MAX_NAME_CHARS} characters.`;
  if (!isRecord(value)) return "It is not an object.";
  const entry = withoutNullFields(value);
  if (entry.disabled === true) return "It is marked as disabled.";
  if (entry.type === undefined && entry.command === undefined && entry.url !== undefined)
    return 'It has a `url` and no `type`: add "type": "http" or "sse".';
  const type = McpTransport.safeParse(entry.type === "streamable-http" ? "http" : (entry.type ?? "stdio"));
  if (!type.success)
    return `Servers of type ${JSON.stringify(entry.type)} are not supported: use stdio, http or sse.`;
  const parsed = WRITTEN_SERVERS[type.data].safeParse({ ...entry, type: type.data });
  if (!parsed.success) return describeFault(parsed.error);
  if (JSON.stringify(parsed.data).length > EXTENSION_LIMITS.mcpEntryChars)
    return `It is longer than ${EXTENSION_LIMITS.mcpEntryChars} characters.`;
  const { timeout: timeoutMs = 0, ...server } = parsed.data;
  const name = mcpNamePart(source.plugin ? `plugin_${source.plugin}_${key}` : key);
  return { ...server, name, source, ...(timeoutMs >= MIN_TIMEOUT_MS && { timeoutMs }) };
}

function ignoredOf(name: string, entry: Record<string, unknown>, server: McpServerEntry): SkippedEntry[] {
  const signIn = SIGN_IN_FIELDS.filter((field) => entry[field]).map((field) => ({
    name: `${name}: ${field}`,
    reason: "It is not supported. An admin can store the server's credential on the repo's page.",
  }));
  const known = [...Object.keys(WRITTEN_SERVERS[server.type].shape), ...SIGN_IN_FIELDS, "disabled"];
  const ignored = [...signIn, ...ignoredFields(name, entry, known)];
  if (entry.timeout === undefined || server.timeoutMs !== undefined) return ignored;
  const reason = `It is in milliseconds, and is ignored below ${MIN_TIMEOUT_MS}.`;
  return [...ignored, { name: `${name}: timeout`, reason }];
}

/** Reads the value of an `mcpServers` key. `skipped` also names what is ignored of a server that loads. */
export function readMcpServers(
  value: unknown,
  source: EntrySource,
): { servers: McpServerEntry[]; skipped: SkippedEntry[] } {
  const servers: McpServerEntry[] = [];
  const skipped: SkippedEntry[] = [];
  if (!isRecord(value))
    return { servers, skipped: [{ name: "mcpServers", reason: "It must be an object of servers." }] };
  for (const [name, entry] of Object.entries(value)) {
    const server = readServer(name, entry, source);
    if (typeof server === "string") {
      skipped.push({ name, reason: server });
      continue;
    }
    servers.push(server);
    if (isRecord(entry)) skipped.push(...ignoredOf(name, withoutNullFields(entry), server));
  }
  return { servers, skipped };
}
