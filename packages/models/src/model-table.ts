import type { Prices } from "@nightjar/protocol";

/** Past `overTokens` of input, the whole request costs more. */
export interface Surcharge {
  overTokens: number;
  inputFactor: number;
  outputFactor: number;
}

export interface KnownModel {
  contextTokens: number;
  prices: Prices;
  surcharge?: Surcharge;
}

type Rates = [input: number, cacheRead: number, cacheWrite: number, output: number];

function row(
  contextTokens: number,
  [input, cacheRead, cacheWrite, output]: Rates,
  surcharge?: Surcharge,
): KnownModel {
  return { contextTokens, prices: { input, cacheRead, cacheWrite, output }, surcharge };
}

const OPENAI_LONG: Surcharge = { overTokens: 272_000, inputFactor: 2, outputFactor: 1.5 };
const HAIKU_LONG: Surcharge = { overTokens: 100_000, inputFactor: 5, outputFactor: 5 };

// Last compared with published list prices on 2026-12-25, a date that docs/models.md repeats.
// OpenAI keeps 128,000 tokens of each advertised window for output, so its rows give the rest.
const MODELS = new Map<string, KnownModel>([
  ["anthropic/claude-fable-5-2", row(1_000_000, [8, 0.2, 10, 40])],
  ["anthropic/claude-fable-5-1", row(1_000_000, [10, 0.25, 12.5, 50])],
  ["anthropic/claude-fable-5", row(1_000_000, [10, 1, 12.5, 50])],
  ["anthropic/claude-opus-5-5", row(1_000_000, [4, 0.2, 5, 20])],
  ["anthropic/claude-opus-5", row(1_000_000, [5, 0.5, 6.25, 25])],
  ["anthropic/claude-opus-4-8", row(1_000_000, [5, 0.5, 6.25, 25])],
  ["anthropic/claude-opus-4-7", row(1_000_000, [5, 0.5, 6.25, 25])],
  ["anthropic/claude-opus-4-6", row(1_000_000, [5, 0.5, 6.25, 25])],
  ["anthropic/claude-opus-4-5", row(200_000, [5, 0.5, 6.25, 25])],
  ["anthropic/claude-sonnet-5-5", row(1_000_000, [2, 0.1, 2.5, 10])],
  ["anthropic/claude-sonnet-5", row(1_000_000, [2, 0.2, 2.5, 10])],
  ["anthropic/claude-sonnet-4-6", row(1_000_000, [3, 0.3, 3.75, 15])],
  ["anthropic/claude-sonnet-4-5", row(200_000, [3, 0.3, 3.75, 15])],
  ["anthropic/claude-haiku-5-5", row(1_000_000, [0.1, 0.01, 0.125, 0.5], HAIKU_LONG)],
  ["anthropic/claude-haiku-4-5", row(200_000, [1, 0.1, 1.25, 5])],
  ["openai/gpt-6.2-astra", row(922_000, [8, 0.4, 10, 40], OPENAI_LONG)],
  ["openai/gpt-6.2-sol", row(922_000, [2, 0.1, 2.5, 10], OPENAI_LONG)],
  ["openai/gpt-6.1-sol", row(922_000, [2, 0.1, 2.5, 10], OPENAI_LONG)],
  ["openai/gpt-6.1-terra", row(922_000, [1, 0.05, 1.25, 5], OPENAI_LONG)],
  ["openai/gpt-6-astra", row(922_000, [10, 1, 12.5, 50], OPENAI_LONG)],
  ["openai/gpt-6-sol", row(922_000, [2, 0.2, 2.5, 10], OPENAI_LONG)],
  ["openai/gpt-6-luna", row(922_000, [0.1, 0.01, 0.125, 0.5], OPENAI_LONG)],
  ["openai/gpt-5.6-terra", row(922_000, [2, 0.2, 2.5, 12], OPENAI_LONG)],
  ["openai/gpt-5.6-luna", row(922_000, [0.2, 0.02, 0.25, 1.2], OPENAI_LONG)],
  ["openai/gpt-5.5", row(872_000, [5, 0.5, 5, 30], OPENAI_LONG)],
  ["openai/gpt-5.4", row(922_000, [2.5, 0.25, 2.5, 15], OPENAI_LONG)],
  ["openai/gpt-5.4-mini", row(272_000, [0.75, 0.075, 0.75, 4.5])],
  ["openai/gpt-5.3-codex", row(272_000, [1.75, 0.175, 1.75, 14])],
]);

const SNAPSHOT_DATE = /-\d{4}-?\d{2}-?\d{2}$/;

export function findKnownModel(name: string): KnownModel | undefined {
  return MODELS.get(name.replace(SNAPSHOT_DATE, ""));
}
