import type { App, Services } from "../../../services.ts";
import { batchRoutes } from "./batches.ts";
import { previewRoutes } from "./previews.ts";
import { scheduleRoutes } from "./schedules.ts";

export function batchesRoutes(app: App, services: Services): void {
  batchRoutes(app, services);
  previewRoutes(app, services);
  scheduleRoutes(app, services);
}
