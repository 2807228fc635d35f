import type { ModelConnection, Prices, Provider } from "@nightjar/protocol";
import { findKnownModel } from "./model-table.ts";

export interface ModelDescription {
  contextTokens: number;
  prices: Prices | null;
}

/** Cautious, for a model that the table lacks: a server refuses a request that asks for more than it has. */
const UNKNOWN_MODEL: Record<Provider, { contextTokens: number; outputTokens: number }> = {
  anthropic: { contextTokens: 128_000, outputTokens: 16_000 },
  openai: { contextTokens: 128_000, outputTokens: 16_000 },
  "openai-compatible": { contextTokens: 32_000, outputTokens: 8000 },
};
const KNOWN_MODEL_OUTPUT_TOKENS = 32_000;
const MAX_OUTPUT_SHARE = 0.25;

/** `name` has passed the `ModelName` schema. The id may hold slashes of its own. */
export function splitName(name: string): { provider: Provider; modelId: string } {
  const slash = name.indexOf("/");
  return { provider: name.slice(0, slash) as Provider, modelId: name.slice(slash + 1) };
}

export function describeModel(
  connection: Pick<ModelConnection, "name" | "contextTokens" | "prices">,
): ModelDescription {
  const known = findKnownModel(connection.name);
  const defaults = known ?? UNKNOWN_MODEL[splitName(connection.name).provider];
  return {
    contextTokens: connection.contextTokens ?? defaults.contextTokens,
    prices: connection.prices ?? known?.prices ?? null,
  };
}

export function outputRoom(name: string, contextTokens: number): number {
  const ceiling = findKnownModel(name)
    ? KNOWN_MODEL_OUTPUT_TOKENS
    : UNKNOWN_MODEL[splitName(name).provider].outputTokens;
  return Math.min(ceiling, Math.floor(contextTokens * MAX_OUTPUT_SHARE));
}
