import type { Basics } from "../basics.ts";

export type SlackParts = Record<never, never>;

export function slackParts(_basics: Basics): SlackParts {
  return {};
}
