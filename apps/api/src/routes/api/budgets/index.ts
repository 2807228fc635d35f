import type { App, Services } from "../../../services.ts";

export function budgetsRoutes(_app: App, _services: Services): void {}
