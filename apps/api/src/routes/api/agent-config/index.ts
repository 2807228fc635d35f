import type { App, Services } from "../../../services.ts";

export function agentConfigRoutes(_app: App, _services: Services): void {}
