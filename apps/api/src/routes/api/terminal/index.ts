import type { App, Services } from "../../../services.ts";

export function terminalRoutes(_app: App, _services: Services): void {}
