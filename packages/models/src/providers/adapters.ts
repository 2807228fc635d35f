import type { Provider } from "@nightjar/protocol";
import type { Adapter } from "./adapter.ts";

/** The SDKs are large, so each is loaded when its provider is first called. */
export const ADAPTERS: Record<Provider, () => Promise<Adapter>> = {
  anthropic: () => import("./anthropic.ts"),
  openai: () => import("./openai.ts"),
  "openai-compatible": () => import("./openai-compatible.ts"),
  bedrock: () => import("./bedrock.ts"),
  vertex: () => import("./vertex.ts"),
  google: () => import("./google.ts"),
  azure: () => import("./azure.ts"),
};
