import { type ModelConnection, splitModelName } from "@nightjar/protocol";
import { claudeIdOf } from "../describe.ts";

function vertexOrigin({ location }: ModelConnection): string {
  if (location === "global") return "https://aiplatform.googleapis.com";
  if (location === "us" || location === "eu") return `https://aiplatform.${location}.rep.googleapis.com`;
  return `https://${location}-aiplatform.googleapis.com`;
}

function vertexPath({ name, project, location }: ModelConnection): string {
  const publishers = `projects/${project}/locations/${location}/publishers`;
  return claudeIdOf(name) ? `v1/${publishers}/anthropic/models` : `v1beta1/${publishers}/google`;
}

/** Null where the provider has no address of its own and none is saved. */
export function baseUrlOf(connection: ModelConnection): string | null {
  const saved = connection.url?.replace(/\/+$/, "") ?? null;
  switch (splitModelName(connection.name).provider) {
    case "anthropic":
      return saved ?? "https://api.anthropic.com/v1";
    case "openai":
      return saved ?? "https://api.openai.com/v1";
    case "openai-compatible":
      return saved;
    case "bedrock":
      return saved ?? `https://bedrock-runtime.${connection.region}.amazonaws.com`;
    case "vertex":
      return `${saved ?? vertexOrigin(connection)}/${vertexPath(connection)}`;
    case "google":
      return saved ?? "https://generativelanguage.googleapis.com/v1beta";
    case "azure":
      return saved && (saved.endsWith("/v1") ? saved : `${saved.replace(/\/openai$/, "")}/openai/v1`);
  }
}
