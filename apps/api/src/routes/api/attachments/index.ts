import type { App, Services } from "../../../services.ts";

export function attachmentsRoutes(_app: App, _services: Services): void {}
