import type { EventData, TaskEvent } from "@nightjar/protocol";
import { hostKey } from "./entries.ts";

/** Decisions that say the same, and how many there were. */
export type Ruling = Omit<EventData<"network.allowed">, "host" | "port"> & {
  allowed: boolean;
  count: number;
};

export interface HostUse {
  /** With its port. */
  host: string;
  /** The latest decision on a connection. One on a single request does not change it. */
  allowed: boolean;
  connections: number;
  refusals: number;
  sentBytes: number;
  receivedBytes: number;
  /** By what they say, with the latest last. */
  rulings: Map<string, Ruling>;
}

/** In the order of first contact. Rewound events count, since they happened. */
export function networkOf(events: readonly TaskEvent[]): HostUse[] {
  const hosts = new Map<string, HostUse>();
  function recordOf(destination: { host: string; port: number }): HostUse {
    const host = hostKey(destination);
    const nothing = { connections: 0, refusals: 0, sentBytes: 0, receivedBytes: 0 };
    const use = hosts.get(host) ?? { host, allowed: true, ...nothing, rulings: new Map() };
    hosts.set(host, use);
    return use;
  }
  for (const { type, data } of events) {
    if (type === "network.traffic") {
      for (const traffic of data.hosts) {
        recordOf(traffic).sentBytes += traffic.sentBytes;
        recordOf(traffic).receivedBytes += traffic.receivedBytes;
      }
    }
    if (type !== "network.allowed" && type !== "network.denied") continue;
    const use = recordOf(data);
    const { reason, rule, request } = data;
    const ruling = { allowed: type === "network.allowed", reason, rule, request };
    if (!request || use.rulings.size === 0) use.allowed = ruling.allowed;
    if (!ruling.allowed) use.refusals += 1;
    else if (!request) use.connections += 1;
    const key = JSON.stringify(ruling);
    const count = (use.rulings.get(key)?.count ?? 0) + 1;
    use.rulings.delete(key);
    use.rulings.set(key, { ...ruling, count });
  }
  return [...hosts.values()];
}
