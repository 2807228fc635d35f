import { anthropicModelCapabilities, createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModelV4, LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { ModelConnection, Provider } from "@nightjar/protocol";
import { splitName } from "./describe.ts";
import { fetchStream } from "./http.ts";

interface Adapter {
  defaultUrl: string | null;
  connect(modelId: string, baseURL: string, key: string | null): LanguageModelV4;
  options(modelId: string, cacheKey: string): Partial<LanguageModelV4CallOptions>;
}

/** Given no key, the SDKs would read the provider's own variable from the environment. */
const NO_KEY = "none";
const MAX_CACHE_KEY_CHARS = 64;

const ADAPTERS: Record<Provider, Adapter> = {
  anthropic: {
    defaultUrl: "https://api.anthropic.com/v1",
    connect: (modelId, baseURL, key) =>
      createAnthropic({ baseURL, apiKey: key ?? NO_KEY, fetch: fetchStream })(modelId),
    options: (modelId) =>
      anthropicModelCapabilities(modelId)?.endpoints.messages.capabilities.reasoning.adaptive
        ? { providerOptions: { anthropic: { thinking: { type: "adaptive", display: "summarized" } } } }
        : {},
  },
  openai: {
    defaultUrl: "https://api.openai.com/v1",
    connect: (modelId, baseURL, key) =>
      createOpenAI({ baseURL, apiKey: key ?? NO_KEY, fetch: fetchStream }).responses(modelId),
    options: (_, cacheKey) => ({
      providerOptions: { openai: { store: false, promptCacheKey: cacheKey.slice(0, MAX_CACHE_KEY_CHARS) } },
    }),
  },
  "openai-compatible": {
    defaultUrl: null,
    connect: (modelId, baseURL, key) =>
      createOpenAICompatible({
        name: "compatible",
        baseURL,
        apiKey: key ?? undefined,
        includeUsage: true,
        fetch: fetchStream,
      }).chatModel(modelId),
    options: () => ({ includeRawChunks: true }),
  },
};

export function adapterOf(name: string): Adapter {
  return ADAPTERS[splitName(name).provider];
}

export function baseUrlOf(connection: ModelConnection): string | null {
  return connection.url?.replace(/\/+$/, "") ?? adapterOf(connection.name).defaultUrl;
}
