import type { Basics } from "../basics.ts";

export type ExtensionsParts = Record<never, never>;

export function extensionsParts(_basics: Basics): ExtensionsParts {
  return {};
}
