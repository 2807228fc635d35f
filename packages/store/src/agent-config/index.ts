import type { Basics } from "../basics.ts";

export type AgentConfigParts = Record<never, never>;

export function agentConfigParts(_basics: Basics): AgentConfigParts {
  return {};
}
