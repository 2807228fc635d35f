import type { FastifySchema, RouteOptions } from "fastify";
import { accessOf } from "../../plugins/app/guard.ts";
import { NoFields } from "../../plugins/app/input.ts";
import type { App, Services } from "../../services.ts";
import { agentConfigRoutes } from "./agent-config/index.ts";
import { approvalRoutes } from "./approvals.ts";
import { attachmentsRoutes } from "./attachments/index.ts";
import { authRoutes } from "./auth.ts";
import { batchesRoutes } from "./batches/index.ts";
import { budgetsRoutes } from "./budgets/index.ts";
import { extensionsRoutes } from "./extensions/index.ts";
import { forgeRoutes } from "./forge.ts";
import { insightsRoutes } from "./insights/index.ts";
import { modelRoutes } from "./models.ts";
import { peopleRoutes } from "./people/index.ts";
import { policyRoutes } from "./policy.ts";
import { proofRoutes } from "./proof.ts";
import { reportsRoutes } from "./reports/index.ts";
import { repoRoutes } from "./repos.ts";
import { PROBLEMS } from "./schemas.ts";
import { secretRoutes } from "./secrets.ts";
import { slackRoutes } from "./slack/index.ts";
import { systemRoutes } from "./system.ts";
import { taskFileRoutes } from "./task-files.ts";
import { taskRoutes } from "./tasks.ts";
import { terminalRoutes } from "./terminal/index.ts";
import { webhookRoutes } from "./webhook.ts";

const NEEDS = {
  self: "Needs any session or token.",
  read: "Needs a viewer, and a token the scope `read`.",
  write: "Needs a member, and a token the scope `tasks`.",
  approve: "Needs a member, and a token the scope `approvals`.",
  admin: "Needs an admin.",
};
const SERVICE_PATHS = ["me", "system", "openapi.json"];

function withCommonSchemas({ schema, config, url, method }: RouteOptions): FastifySchema {
  const access = accessOf(String(method), config);
  const tag = url.split("/")[3] ?? "";
  return {
    tags: [SERVICE_PATHS.includes(tag) ? "service" : tag],
    querystring: NoFields,
    ...(access === "public" || access === "health" ? { security: [] } : { description: NEEDS[access] }),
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
  peopleRoutes(app, services);
  budgetsRoutes(app, services);
  insightsRoutes(app, services);
  batchesRoutes(app, services);
  reportsRoutes(app, services);
  agentConfigRoutes(app, services);
  slackRoutes(app, services);
  terminalRoutes(app, services);
  attachmentsRoutes(app, services);
  extensionsRoutes(app, services);
}
