import type { Basics } from "../basics.ts";

export type ReportsParts = Record<never, never>;

export function reportsParts(_basics: Basics): ReportsParts {
  return {};
}
