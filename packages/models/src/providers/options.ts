/** Options that two providers share, apart from either's SDK. */
import type { ModelRequest } from "../model.ts";
import type { ProviderOptions } from "./adapter.ts";

const MAX_CACHE_KEY_CHARS = 64;
/** Asking for thoughts is an error where thinking is off, as it is by default in the lite models. */
const THINKING_GEMINI = /^gemini-(?!.*lite)(2\.5|[3-9])/;

export function responsesOptions({ cacheKey }: ModelRequest): ProviderOptions {
  return {
    providerOptions: { openai: { store: false, promptCacheKey: cacheKey.slice(0, MAX_CACHE_KEY_CHARS) } },
  };
}

export function geminiOptions(modelId: string): ProviderOptions {
  return THINKING_GEMINI.test(modelId)
    ? { providerOptions: { google: { thinkingConfig: { includeThoughts: true } } } }
    : {};
}
