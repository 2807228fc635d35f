import { TaskStatus } from "@nightjar/protocol";
import { collectDefaultMetrics, Gauge, Histogram, Registry } from "@prometheus-io/client";
import type { App, Services } from "../../services.ts";

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Returns the function that reads the gauges afresh. */
function serviceGauges(registry: Registry, { store, sockets }: Services): () => Promise<void> {
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge<string> =>
    new Gauge({ name: `nightjar_${name}`, help, labelNames, registers: [registry] });
  const tasks = gauge("tasks", "Tasks, by status.", ["status"]);
  const workers = gauge("workers", "Workers that are alive.");
  const slots = gauge("worker_slots", "Tasks that the workers can run at once.");
  const busySlots = gauge("worker_slots_busy", "Slots in use, as the workers last reported.");
  const approvals = gauge("approvals_pending", "Approvals that wait for a person.");
  const openSockets = gauge("sockets", "Websockets signed in to this API.");
  const streams = gauge("live_streams", "Streams in progress that this API keeps.");
  return async () => {
    const [counts, alive, pending] = await Promise.all([
      store.tasks.countByStatus(),
      store.workers.alive(),
      store.db.approval.count({ where: { status: "pending" } }),
    ]);
    for (const status of TaskStatus.options) tasks.set({ status }, counts[status] ?? 0);
    workers.set(alive.length);
    slots.set(sum(alive.map(({ concurrency }) => concurrency)));
    busySlots.set(sum(alive.map(({ running }) => running)));
    approvals.set(pending);
    openSockets.set(sockets.socketCount);
    streams.set(sockets.streamCount);
  };
}

export function metrics(app: App, services: Services): void {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const readGauges = serviceGauges(registry, services);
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

  app.get("/metrics", { schema: { hide: true } }, async (_request, reply) => {
    await readGauges();
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}
