import type { App, Services } from "../../../services.ts";
import { foundConfigRoutes } from "./found.ts";
import { memoryRoutes } from "./memory.ts";
import { pluginRoutes } from "./plugins.ts";
import { teamInstructionRoutes } from "./team-instructions.ts";

export function agentConfigRoutes(app: App, services: Services): void {
  for (const routes of [foundConfigRoutes, teamInstructionRoutes, memoryRoutes, pluginRoutes])
    routes(app, services);
}
