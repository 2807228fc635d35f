import type { App, Services } from "../../../services.ts";
import { hookRoutes } from "./hooks.ts";
import { mcpCredentialRoutes } from "./mcp-credentials.ts";

export function extensionsRoutes(app: App, services: Services): void {
  hookRoutes(app, services);
  mcpCredentialRoutes(app, services);
}
