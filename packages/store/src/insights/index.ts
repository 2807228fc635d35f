import type { Basics } from "../basics.ts";

export type InsightsParts = Record<never, never>;

export function insightsParts(_basics: Basics): InsightsParts {
  return {};
}
