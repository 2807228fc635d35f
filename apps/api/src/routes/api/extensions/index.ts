import type { App, Services } from "../../../services.ts";

export function extensionsRoutes(_app: App, _services: Services): void {}
