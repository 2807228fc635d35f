import { anthropicModelCapabilities, createAnthropic } from "@ai-sdk/anthropic";
import { claudeIdOf } from "../describe.ts";
import { fetchStream } from "../http.ts";
import { type ConnectedModel, NO_KEY, type ProviderOptions, type Target } from "./adapter.ts";

export function claudeOptions(name: string): ProviderOptions {
  return anthropicModelCapabilities(claudeIdOf(name) ?? "")?.endpoints.messages.capabilities.reasoning
    .adaptive
    ? { providerOptions: { anthropic: { thinking: { type: "adaptive", display: "summarized" } } } }
    : {};
}

export function connect({ connection, modelId, baseURL }: Target): ConnectedModel {
  return {
    model: createAnthropic({ baseURL, apiKey: connection.key ?? NO_KEY, fetch: fetchStream })(modelId),
    options: () => claudeOptions(connection.name),
  };
}
