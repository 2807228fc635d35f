import { collectDefaultMetrics, Histogram, Registry } from "@prometheus-io/client";
import { requireAdmin } from "../../auth/caller.ts";
import { bytesOf, PROBLEMS } from "../../routes/api/schemas.ts";
import { serviceGauges } from "../../service-gauges.ts";
import type { App, Services } from "../../services.ts";

const SCHEMA = {
  operationId: "metrics",
  summary: "Read the metrics",
  tags: ["service"],
  response: { 200: bytesOf("In Prometheus's text format.", "text/plain"), ...PROBLEMS },
};

export function metrics(app: App, services: Services): void {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const durations = new Histogram({
    name: "nightjar_http_request_duration_seconds",
    help: "Time taken to answer HTTP requests.",
    labelNames: ["method", "route", "status"],
    registers: [registry],
  });

  app.addHook("onResponse", async (request, reply) => {
    // The route's pattern and never the URL, which would make a series of each id.
    const labels = {
      method: request.method,
      route: request.routeOptions.url ?? "none",
      status: reply.statusCode,
    };
    durations.observe(labels, reply.elapsedTime / 1000);
    request.log.debug({ ...labels, durationMs: Math.round(reply.elapsedTime) }, "answered a request");
  });

  app.get("/metrics", { schema: SCHEMA }, async ({ caller }, reply) => {
    // They sum over all teams. Only an admin can make a service token, which has no email.
    if (caller.me.email !== null) requireAdmin(caller, "read the metrics, or make a service token that does");
    const all = Registry.merge([await serviceGauges(services), registry]);
    return reply.type(registry.contentType).send(await all.metrics());
  });
}
