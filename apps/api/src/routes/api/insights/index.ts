import { ChartQuery, Charts, Dashboard, TaskFilterOptions } from "@nightjar/protocol";
import { teamsOf } from "../../../auth/caller.ts";
import type { App, Services } from "../../../services.ts";
import { auditRoutes } from "./audit.ts";
import { auditHook } from "./audit-hook.ts";

/** In the background: a large installation should not wait for it to start. */
function backfillAtStart(app: App, { store, stopping, logger }: Services): void {
  let backfill: Promise<void> | undefined;
  app.addHook("onReady", async () => {
    backfill = store.insights
      .backfill(stopping)
      .catch((err) =>
        logger.warn({ err }, "some stored tasks are missing from the charts until the next start"),
      );
  });
  app.addHook("onClose", async () => backfill);
}

export function insightsRoutes(app: App, services: Services): void {
  const { store } = services;
  auditHook(app, services);
  auditRoutes(app, services);
  backfillAtStart(app, services);

  app.get(
    "/dashboard",
    {
      schema: {
        operationId: "getDashboard",
        summary: "Count running, queued and waiting tasks, and each worker's free slots",
        response: { 200: Dashboard },
      },
    },
    async ({ caller }) => ({
      ...(await store.insights.openTasks(teamsOf(caller))),
      workers: (await store.workers.alive()).map(({ id, hostname, sandbox, concurrency, running }) => ({
        ...{ id, hostname, sandbox },
        slots: concurrency,
        freeSlots: Math.max(0, concurrency - running),
      })),
    }),
  );

  app.get(
    "/insights",
    {
      schema: {
        operationId: "getCharts",
        summary: "Read spend, verdicts, merges, duration and approvals over time, by model, repo or person",
        querystring: ChartQuery,
        response: { 200: Charts },
      },
    },
    ({ query, caller }) => store.insights.charts(query, teamsOf(caller)),
  );

  app.get(
    "/insights/filters",
    {
      schema: {
        operationId: "taskFilters",
        summary: "List the people, models and batches that tasks can be filtered by",
        response: { 200: TaskFilterOptions },
      },
    },
    ({ caller }) => store.insights.filterOptions(teamsOf(caller)),
  );
}
