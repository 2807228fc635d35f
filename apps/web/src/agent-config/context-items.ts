import { type ConfigItem, type TaskEvent, withoutRewound } from "@nightjar/protocol";
import { plural } from "../lib/format.ts";

/** What the latest briefing found, and what agents were given since. Once loaded, a thing stays so. */
export function contextItems(all: readonly TaskEvent[]): ConfigItem[] {
  const events = withoutRewound(all);
  const items = new Map<string, ConfigItem>();
  const connections = new Map<string, string[]>();
  const take = (item: ConfigItem): void => {
    const key = JSON.stringify([item.kind, item.name, item.source, item.status === "skipped"]);
    if (items.get(key)?.status !== "loaded") items.set(key, item);
  };
  for (const item of events.findLast((event) => event.type === "config.loaded")?.data.items ?? []) take(item);
  for (const { type, data } of events) {
    if (type === "config.added") for (const item of data.items) take(item);
    if (type === "mcp.connected")
      connections.set(data.server, [`Connected, with ${plural(data.tools, "tool")}.`, ...data.warnings]);
    if (type === "mcp.failed") connections.set(data.server, [data.message]);
  }
  return [...items.values()].map((item) =>
    item.kind === "mcp" ? { ...item, notes: [...item.notes, ...(connections.get(item.name) ?? [])] } : item,
  );
}
