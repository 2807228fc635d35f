import type { Model } from "@nightjar/models";
import type { NewEvent, Usage } from "@nightjar/protocol";
import type { AgentLog } from "../surroundings.ts";

export function warnOnce({ state }: AgentLog, message: string): NewEvent[] {
  return state.notices.has(message) ? [] : [{ type: "notice", data: { level: "warning", message } }];
}

export function warnIfUnpriced(log: AgentLog, { name }: Model, { usd }: Usage): NewEvent[] {
  if (usd !== null || log.state.options.limits.maxUsd === null) return [];
  return warnOnce(log, `${name} has no price, so its calls do not count towards the spend limit.`);
}
