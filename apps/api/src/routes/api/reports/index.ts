import type { App, Services } from "../../../services.ts";

export function reportsRoutes(_app: App, _services: Services): void {}
