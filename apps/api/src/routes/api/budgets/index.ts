import type { App, Services } from "../../../services.ts";
import { budgetRoutes } from "./budgets.ts";
import { inboxRoutes } from "./inbox.ts";

export function budgetsRoutes(app: App, services: Services): void {
  budgetRoutes(app, services);
  inboxRoutes(app, services);
}
