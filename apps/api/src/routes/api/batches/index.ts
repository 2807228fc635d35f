import type { App, Services } from "../../../services.ts";

export function batchesRoutes(_app: App, _services: Services): void {}
