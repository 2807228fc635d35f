import { createAzure } from "@ai-sdk/azure";
import { fetchStream } from "../http.ts";
import { type ConnectedModel, NO_KEY, type Target } from "./adapter.ts";
import { responsesOptions } from "./options.ts";

export function connect({ connection, modelId, baseURL }: Target): ConnectedModel {
  const provider = createAzure({ baseURL, apiKey: connection.key ?? NO_KEY, fetch: fetchStream });
  return { model: provider.responses(modelId), options: responsesOptions };
}
