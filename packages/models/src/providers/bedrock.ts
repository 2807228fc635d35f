import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAmazonBedrockAnthropic } from "@ai-sdk/amazon-bedrock/anthropic";
import { claudeIdOf } from "../describe.ts";
import { fetchStream } from "../http.ts";
import type { ConnectedModel, Target } from "./adapter.ts";
import { claudeOptions } from "./anthropic.ts";

export function connect({ connection, modelId, baseURL }: Target): ConnectedModel {
  const settings = {
    baseURL,
    region: connection.region ?? "",
    // Left out, it would be read from AWS_BEARER_TOKEN_BEDROCK, and win over the access key.
    apiKey: connection.key ?? "",
    // Given as plain settings, a pair would be joined by AWS_SESSION_TOKEN.
    credentialProvider: async () => ({
      accessKeyId: connection.accessKeyId ?? "",
      secretAccessKey: connection.secretAccessKey ?? "",
      sessionToken: connection.sessionToken ?? undefined,
    }),
    fetch: fetchStream,
  };
  // InvokeModel carries Anthropic's own format, with its cache marks and signatures. The rest speak Converse.
  return claudeIdOf(connection.name)
    ? {
        model: createAmazonBedrockAnthropic(settings)(modelId),
        options: () => claudeOptions(connection.name),
      }
    : { model: createAmazonBedrock(settings)(modelId), options: () => ({}) };
}
