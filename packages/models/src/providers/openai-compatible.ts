import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fetchStream } from "../http.ts";
import type { ConnectedModel, Target } from "./adapter.ts";

export function connect({ connection, modelId, baseURL }: Target): ConnectedModel {
  const provider = createOpenAICompatible({
    name: "compatible",
    baseURL,
    apiKey: connection.key ?? undefined,
    includeUsage: true,
    fetch: fetchStream,
  });
  return { model: provider.chatModel(modelId), options: () => ({ includeRawChunks: true }) };
}
