import type { Basics } from "../basics.ts";

export type BatchesParts = Record<never, never>;

export function batchesParts(_basics: Basics): BatchesParts {
  return {};
}
