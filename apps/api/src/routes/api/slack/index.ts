import type { App, Services } from "../../../services.ts";

export function slackRoutes(_app: App, _services: Services): void {}
