import type { Model } from "@nightjar/models";
import type { NewEvent, Usage } from "@nightjar/protocol";
import type { AgentLog } from "../surroundings.ts";

export function warnOnce(log: AgentLog, message: string): NewEvent[] {
  // Notices are logged with their secrets masked.
  if (log.state.notices.has(log.mask(message))) return [];
  return [{ type: "notice", data: { level: "warning", message } }];
}

export function warnIfUnpriced(log: AgentLog, { name }: Model, { usd }: Usage): NewEvent[] {
  if (usd !== null || log.state.options.limits.maxUsd === null) return [];
  return warnOnce(log, `${name} has no price, so its calls do not count towards the spend limit.`);
}
