import { type ConfigItem, type EventData, type TaskEvent, withoutRewound } from "@nightjar/protocol";
import { plural } from "../lib/format.ts";

export type ShownItem = ConfigItem & { hasFailed?: boolean };

/** Stored logs also tell of a server's start here, which its own events say better. */
export function addedItems({ items }: EventData<"config.added">): ConfigItem[] {
  return items.filter(({ kind }) => kind !== "mcp");
}

function adminsHook({ event, label }: EventData<"hook.started">): ConfigItem {
  const notes = ["Added by an admin."];
  return { kind: "hooks", name: `${event}: ${label}`, source: null, status: "loaded", tokens: 0, notes };
}

/** What the latest briefing found, and what agents were given since. Once loaded, a thing stays so. */
export function contextItems(all: readonly TaskEvent[]): ShownItem[] {
  const events = withoutRewound(all);
  const items = new Map<string, ConfigItem>();
  const connections = new Map<string, { notes: string[]; hasFailed: boolean }>();
  const take = (item: ConfigItem): void => {
    const key = JSON.stringify([item.kind, item.name, item.source, item.status === "skipped"]);
    if (items.get(key)?.status !== "loaded") items.set(key, item);
  };
  for (const item of events.findLast((event) => event.type === "config.loaded")?.data.items ?? []) take(item);
  for (const { type, data } of events) {
    if (type === "config.added") for (const item of addedItems(data)) take(item);
    if (type === "hook.started" && data.file === null) take(adminsHook(data));
    if (type === "mcp.connected") {
      const notes = [`Connected, with ${plural(data.tools, "tool")}.`, ...data.warnings];
      connections.set(data.server, { notes, hasFailed: false });
    }
    if (type === "mcp.failed") connections.set(data.server, { notes: [data.message], hasFailed: true });
  }
  return [...items.values()].map((item) => {
    const connection = item.kind === "mcp" && item.status !== "skipped" && connections.get(item.name);
    return connection ? { ...item, ...connection, notes: [...item.notes, ...connection.notes] } : item;
  });
}
