import { createGoogle } from "@ai-sdk/google";
import { fetchStream } from "../http.ts";
import { type ConnectedModel, NO_KEY, type Target } from "./adapter.ts";
import { geminiOptions } from "./options.ts";

export function connect({ connection, modelId, baseURL }: Target): ConnectedModel {
  const provider = createGoogle({ baseURL, apiKey: connection.key ?? NO_KEY, fetch: fetchStream });
  return {
    model: provider(encodeURIComponent(modelId.replace(/^models\//, ""))),
    options: () => geminiOptions(modelId),
  };
}
