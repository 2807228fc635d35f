import type { Basics } from "../basics.ts";

export type PeopleParts = Record<never, never>;

export function peopleParts(_basics: Basics): PeopleParts {
  return {};
}
