import type { App, Services } from "../../../services.ts";
import { downloadRoutes } from "./downloads.ts";
import { uploadRoutes } from "./uploads.ts";

export function attachmentsRoutes(app: App, services: Services): void {
  app.register(uploadRoutes, { services });
  downloadRoutes(app, services);
}
