import type { App, Services } from "../../../services.ts";
import { mailServerRoutes } from "./mail-server.ts";
import { notificationRoutes } from "./notifications.ts";
import { reportRoutes } from "./report.ts";
import { teamWebhookRoutes } from "./team-webhook.ts";

export function reportsRoutes(app: App, services: Services): void {
  reportRoutes(app, services);
  notificationRoutes(app, services);
  mailServerRoutes(app, services);
  teamWebhookRoutes(app, services);
}
