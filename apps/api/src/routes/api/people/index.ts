import type { App, Services } from "../../../services.ts";

export function peopleRoutes(_app: App, _services: Services): void {}
