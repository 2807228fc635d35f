import type { LanguageModelV4, LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { ModelConnection } from "@nightjar/protocol";
import type { ModelRequest } from "../model.ts";

/** Its connection has all that the provider needs. */
export interface Target {
  connection: ModelConnection;
  modelId: string;
  baseURL: string;
}

export type ProviderOptions = Pick<LanguageModelV4CallOptions, "providerOptions" | "includeRawChunks">;

export interface ConnectedModel {
  model: LanguageModelV4;
  options(request: ModelRequest): ProviderOptions;
}

/** An SDK reads from the environment whatever it is not given, so each adapter gives it everything. */
export interface Adapter {
  connect(target: Target): ConnectedModel;
}

export const NO_KEY = "none";
