import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import type { ModelConnection, ReplyBlock, Usage } from "@nightjar/protocol";
import { describeModel } from "./describe.ts";
import { estimateBlockTokens, estimateTokens } from "./estimate.ts";
import type { ModelRequest } from "./model.ts";
import { findKnownModel } from "./model-table.ts";

const TOKENS_PER_PRICE = 1_000_000;

export type InputCounts = Pick<Usage, "inputTokens" | "cacheReadTokens" | "cacheWriteTokens">;

/** What the provider has said so far. */
export interface ReportedCounts {
  input?: InputCounts;
  outputTokens?: number;
}

export function totalInput(counts: InputCounts): number {
  return counts.inputTokens + counts.cacheReadTokens + counts.cacheWriteTokens;
}

/** Servers that do not count send zeros, and no request is empty. */
export function readInputCounts(uncached = 0, cacheRead = 0, cacheWrite = 0): InputCounts | undefined {
  const whole = (count: number): number => Math.max(0, Math.round(count));
  const counts = {
    inputTokens: whole(uncached),
    cacheReadTokens: whole(cacheRead),
    cacheWriteTokens: whole(cacheWrite),
  };
  return totalInput(counts) > 0 ? counts : undefined;
}

export function readCounts({ inputTokens, outputTokens }: LanguageModelV4Usage): ReportedCounts {
  const output = Math.round(outputTokens.total ?? 0);
  return {
    input: readInputCounts(inputTokens.noCache, inputTokens.cacheRead, inputTokens.cacheWrite),
    outputTokens: output > 0 ? output : undefined,
  };
}

function costUsd(connection: ModelConnection, input: InputCounts, outputTokens: number): number | null {
  const { prices } = describeModel(connection);
  if (!prices) return null;
  const surcharge = connection.prices ? undefined : findKnownModel(connection.name)?.surcharge;
  const { inputFactor, outputFactor } =
    surcharge && totalInput(input) > surcharge.overTokens ? surcharge : { inputFactor: 1, outputFactor: 1 };
  const inputCost =
    input.inputTokens * prices.input +
    input.cacheReadTokens * prices.cacheRead +
    input.cacheWriteTokens * prices.cacheWrite;
  return (inputCost * inputFactor + outputTokens * prices.output * outputFactor) / TOKENS_PER_PRICE;
}

export function settleUsage(
  connection: ModelConnection,
  request: ModelRequest,
  blocks: ReplyBlock[],
  reported: ReportedCounts,
): Usage {
  const input = reported.input ?? {
    inputTokens: estimateTokens(request),
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
  };
  const outputTokens = reported.outputTokens ?? estimateBlockTokens(blocks);
  return {
    ...input,
    outputTokens,
    usd: costUsd(connection, input, outputTokens),
    estimated: reported.input === undefined || reported.outputTokens === undefined,
  };
}
