import type { Addition, AgentLog, Surroundings } from "@nightjar/agent";
import type { PolicyLayer } from "@nightjar/policy";
import type { ConfigItem, EventData, NewEvent } from "@nightjar/protocol";
import { CHARS_PER_TOKEN, type ContextWriter } from "@nightjar/repo-config";

const WINDOW_SHARES = { skillList: 0.01, addition: 0.15 };
const MIN_CHARS = 2000;
/** Below what a tool's result may hold, so that nothing is cut from the middle. */
const MAX_CHARS = 50_000;

export function roomFor(use: keyof typeof WINDOW_SHARES, { models }: Surroundings): number {
  const chars = (models.primary?.contextTokens ?? 0) * CHARS_PER_TOKEN * WINDOW_SHARES[use];
  return Math.floor(Math.min(Math.max(chars, MIN_CHARS), MAX_CHARS));
}

/** The log takes a field called `name` for Nightjar's own, and a hook's name holds its command. */
export function masked(items: ConfigItem[], log: AgentLog): ConfigItem[] {
  return items.map((item) => ({ ...item, name: log.mask(item.name) }));
}

export function added(
  items: ConfigItem[],
  log: AgentLog,
  rules?: EventData<"config.added">["rules"],
): NewEvent {
  return { type: "config.added", data: { items: masked(items, log), rules } };
}

export function additionOf({ text, items }: ContextWriter, log: AgentLog): Addition | null {
  return items.length > 0 ? { text, events: [added(items, log)] } : null;
}

/** What an agent has been given since its briefing, less what a compaction has summarised. */
export function givenTo({ events, agentId }: AgentLog): ConfigItem[] {
  const own = events.filter((event) => event.agentId === agentId);
  const forgottenThrough = own.findLast((event) => event.type === "context.compacted")?.seq ?? 0;
  return own.flatMap(({ type, seq, data }) =>
    type === "config.added" && seq > forgottenThrough ? data.items : [],
  );
}

/** The rules of the skills that an agent has used since a person's last message. */
export function skillLayers({ events, agentId, state }: AgentLog, trusted: boolean): PolicyLayer[] {
  const since = events.slice(events.findLastIndex(({ type }) => type === "message.sent") + 1);
  return since.flatMap((event): PolicyLayer[] => {
    const rules = event.type === "config.added" && event.agentId === agentId && event.data.rules;
    if (!rules) return [];
    // A tool that is denied as the list is frozen would be missing for the whole task.
    const permissions = { allow: rules.allow, deny: state.frozen ? rules.deny : [] };
    return [{ name: "files", settings: { permissions }, mayLoosen: trusted }];
  });
}
