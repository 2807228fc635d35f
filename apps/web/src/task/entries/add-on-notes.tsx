import type { ConfigItem, EventData } from "@nightjar/protocol";
import { BookOpenText, Plug } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount, formatDuration, plural } from "../../lib/format.ts";
import { Exact } from "../../text/exact.tsx";
import { Note } from "./note.tsx";

function Name({ text }: { text: string }): ReactNode {
  return (
    <code className="text-code text-ink">
      <Exact text={text} />
    </code>
  );
}

function linesOf(lines: string[]): ReactNode {
  return lines.length > 0 && <p className="whitespace-pre-wrap">{lines.join("\n")}</p>;
}

function LoadedItem({ item: { kind, name, status, tokens, notes } }: { item: ConfigItem }): ReactNode {
  const isSkipped = status === "skipped";
  return (
    <Note icon={BookOpenText} tone={isSkipped ? "warn" : "neutral"} more={linesOf(notes)}>
      {{ loaded: "Loaded", onDemand: "Found", skipped: "Skipped" }[status]} the {kind} <Name text={name} />
      {!isSkipped && ` · ${formatCount(tokens)} tokens`}
    </Note>
  );
}

/** What of the repo's configuration has reached the agent since its start. */
export function LoadedItems({ items }: { items: ConfigItem[] }): ReactNode {
  return (
    <div className="space-y-2">
      {items.map((item) => (
        <LoadedItem key={`${item.kind} ${item.source} ${item.name}`} item={item} />
      ))}
    </div>
  );
}

export function McpConnected({ server, tools, warnings, durationMs }: EventData<"mcp.connected">): ReactNode {
  return (
    <Note icon={Plug} tone={warnings.length > 0 ? "warn" : "neutral"} more={linesOf(warnings)}>
      Connected to the MCP server <Name text={server} />, which has {plural(tools, "tool")} ·{" "}
      {formatDuration(durationMs)}
    </Note>
  );
}

export function McpFailed({ server, message }: EventData<"mcp.failed">): ReactNode {
  return (
    <Note icon={Plug} tone="warn" more={linesOf([message])}>
      The MCP server <Name text={server} /> failed
    </Note>
  );
}
