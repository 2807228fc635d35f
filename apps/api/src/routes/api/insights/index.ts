import type { App, Services } from "../../../services.ts";

export function insightsRoutes(_app: App, _services: Services): void {}
