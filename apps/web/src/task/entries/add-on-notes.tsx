import type { ConfigItem, EventData } from "@nightjar/protocol";
import { BookOpenText, Plug } from "lucide-react";
import type { ReactNode } from "react";
import { sumBy } from "remeda";
import { formatCount, formatDuration, plural } from "../../lib/format.ts";
import { Exact } from "../../text/exact.tsx";
import { Note } from "./note.tsx";

const MAX_ROWS = 3;

export function Name({ text }: { text: string }): ReactNode {
  return (
    <code className="text-code text-ink">
      <Exact text={text} />
    </code>
  );
}

function linesOf(lines: string[]): ReactNode {
  return lines.length > 0 && <p className="whitespace-pre-wrap">{lines.join("\n")}</p>;
}

function Tokens({ count }: { count: number }): ReactNode {
  return <span className="whitespace-nowrap">· {formatCount(count)} tokens</span>;
}

function LoadedItem({
  item: { kind, name, source, status, tokens, notes },
}: {
  item: ConfigItem;
}): ReactNode {
  const isSkipped = status === "skipped";
  const own = kind === "memory" ? "repo's memory" : "team's instructions";
  return (
    <Note icon={BookOpenText} tone={isSkipped ? "warn" : "neutral"} more={linesOf(notes)}>
      {{ loaded: "Loaded", onDemand: "Found", skipped: "Skipped" }[status]} the{" "}
      {source === null ? (
        own
      ) : (
        <>
          {kind} <Name text={name} />
        </>
      )}{" "}
      {!isSkipped && <Tokens count={tokens} />}
    </Note>
  );
}

/** What of the repo's configuration has reached the agent since its start. */
export function LoadedItems({ items }: { items: ConfigItem[] }): ReactNode {
  const rows = (
    <div className="space-y-2">
      {items.map((item) => (
        <LoadedItem key={`${item.kind} ${item.source} ${item.name}`} item={item} />
      ))}
    </div>
  );
  if (items.length <= MAX_ROWS || items.some(({ status }) => status === "skipped")) return rows;
  return (
    <Note icon={BookOpenText} more={rows}>
      Loaded {items.length} parts of the configuration <Tokens count={sumBy(items, ({ tokens }) => tokens)} />
    </Note>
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
