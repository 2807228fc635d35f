// The edge builds leave out Google's auth library, which searches files and the metadata server.
import { createGoogleVertexAnthropic } from "@ai-sdk/google-vertex/anthropic/edge";
import { createGoogleVertex } from "@ai-sdk/google-vertex/edge";
import type { ModelConnection } from "@nightjar/protocol";
import { claudeIdOf } from "../describe.ts";
import { fetchStream } from "../http.ts";
import { type ConnectedModel, NO_KEY, type Target } from "./adapter.ts";
import { claudeOptions } from "./anthropic.ts";
import { accessToken, forgetToken } from "./google-token.ts";
import { geminiOptions } from "./options.ts";

function fetchAs(connection: ModelConnection): typeof fetch {
  const send: typeof fetch = async (url, init) => {
    const headers = new Headers(init?.headers);
    headers.delete("x-goog-api-key");
    headers.set("authorization", `Bearer ${await accessToken(connection, init?.signal)}`);
    const response = await fetchStream(url, { ...init, headers: Object.fromEntries(headers) });
    if (response.status === 401) forgetToken(connection);
    return response;
  };
  // A token can be withdrawn before its time, and a refusal of the key fails the task.
  return async (url, init) => {
    const first = await send(url, init);
    if (first.status !== 401) return first;
    await first.body?.cancel();
    return send(url, init);
  };
}

/** The SDK's token exchange ignores the `fetch` that it is given, so it gets placeholders that ours replaces. */
export function connect({ connection, modelId, baseURL }: Target): ConnectedModel {
  const settings = { baseURL, fetch: fetchAs(connection) };
  const pathId = encodeURIComponent(modelId).replaceAll("%40", "@");
  if (claudeIdOf(connection.name)) {
    const provider = createGoogleVertexAnthropic({ ...settings, generateAuthToken: async () => NO_KEY });
    return { model: provider(pathId), options: () => claudeOptions(connection.name) };
  }
  return {
    model: createGoogleVertex({ ...settings, apiKey: NO_KEY })(pathId),
    options: () => geminiOptions(modelId),
  };
}
