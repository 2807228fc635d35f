import type { FastifySchema, RouteOptions } from "fastify";
import { NoFields } from "../../plugins/app/input.ts";
import type { App, Services } from "../../services.ts";
import { approvalRoutes } from "./approvals.ts";
import { authRoutes } from "./auth.ts";
import { forgeRoutes } from "./forge.ts";
import { modelRoutes } from "./models.ts";
import { policyRoutes } from "./policy.ts";
import { proofRoutes } from "./proof.ts";
import { repoRoutes } from "./repos.ts";
import { PROBLEMS } from "./schemas.ts";
import { secretRoutes } from "./secrets.ts";
import { systemRoutes } from "./system.ts";
import { taskFileRoutes } from "./task-files.ts";
import { taskRoutes } from "./tasks.ts";
import { webhookRoutes } from "./webhook.ts";

function withCommonSchemas({ schema, config, url }: RouteOptions): FastifySchema {
  return {
    tags: [/^\/api\/v1\/(models|policy|repos|tasks|best-of|approvals|auth)/.exec(url)?.[1] ?? "service"],
    querystring: NoFields,
    ...(config?.access === "public" && { security: [] }),
    ...(config?.access === "admin" && { description: "Needs an admin." }),
    ...schema,
    response: { ...(schema?.response as object), ...PROBLEMS },
  };
}

export async function apiRoutes(app: App, { services }: { services: Services }): Promise<void> {
  app.addHook("onRoute", (route) => {
    route.schema = withCommonSchemas(route);
  });
  authRoutes(app, services);
  systemRoutes(app, services);
  modelRoutes(app, services);
  policyRoutes(app, services);
  repoRoutes(app, services);
  forgeRoutes(app, services);
  await app.register(webhookRoutes, { services });
  secretRoutes(app, services);
  taskRoutes(app, services);
  taskFileRoutes(app, services);
  proofRoutes(app, services);
  approvalRoutes(app, services);
}
