import { type ModelConnection, type Prices, type Provider, splitModelName } from "@nightjar/protocol";
import { findKnownModel } from "./model-table.ts";

export interface ModelDescription {
  contextTokens: number;
  prices: Prices | null;
}

interface Limits {
  contextTokens: number;
  outputTokens: number;
}

/** Cautious, for a model that the table lacks: a server refuses a request that asks for more than it has. */
const UNKNOWN_MODEL: Record<Provider, Limits> = {
  anthropic: { contextTokens: 128_000, outputTokens: 16_000 },
  openai: { contextTokens: 128_000, outputTokens: 16_000 },
  "openai-compatible": { contextTokens: 32_000, outputTokens: 8000 },
  bedrock: { contextTokens: 128_000, outputTokens: 8000 },
  vertex: { contextTokens: 128_000, outputTokens: 16_000 },
  google: { contextTokens: 128_000, outputTokens: 16_000 },
  azure: { contextTokens: 128_000, outputTokens: 16_000 },
};
const KNOWN_MODEL_OUTPUT_TOKENS = 32_000;
const MAX_OUTPUT_SHARE = 0.25;

/** Anthropic's own id for a Claude model, whoever serves it. */
export function claudeIdOf(name: string): string | undefined {
  const { provider, modelId } = splitModelName(name);
  if (provider === "anthropic") return modelId;
  if (provider === "bedrock") return /\banthropic\.(claude-.+?)(-v\d+(:\w+)*)?$/.exec(modelId)?.[1];
  return provider === "vertex" ? /^claude-[^@]+/.exec(modelId)?.[0] : undefined;
}

/** Azure's URL is the provider's own, though it has to be saved. */
export function isOwnServer({ name, url }: ModelConnection): boolean {
  return url !== null && splitModelName(name).provider !== "azure";
}

function cautiousLimits(name: string): Limits {
  return UNKNOWN_MODEL[claudeIdOf(name) ? "anthropic" : splitModelName(name).provider];
}

export function describeModel(
  connection: Pick<ModelConnection, "name" | "contextTokens" | "prices">,
): ModelDescription {
  const known = findKnownModel(connection.name);
  const defaults = known ?? cautiousLimits(connection.name);
  return {
    contextTokens: connection.contextTokens ?? defaults.contextTokens,
    prices: connection.prices ?? known?.prices ?? null,
  };
}

export function outputRoom(name: string, contextTokens: number): number {
  const ceiling = findKnownModel(name) ? KNOWN_MODEL_OUTPUT_TOKENS : cautiousLimits(name).outputTokens;
  return Math.min(ceiling, Math.floor(contextTokens * MAX_OUTPUT_SHARE));
}
