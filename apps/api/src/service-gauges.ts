import { TaskStatus } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { Gauge, Registry } from "@prometheus-io/client";
import { withinDatabaseDeadline } from "./database-outage.ts";
import { readiness } from "./readiness.ts";
import type { Services } from "./services.ts";

const TOKEN_KINDS = ["input", "cacheRead", "cacheWrite", "output"] as const;

type StatusTotals = { status: TaskStatus } & Record<
  (typeof TOKEN_KINDS)[number] | "tasks" | "usd" | "idleSeconds",
  number
>;

function sum<Field extends string>(rows: Record<Field, number>[], field: Field): number {
  return rows.reduce((total, row) => total + row[field], 0);
}

function readTotals({ db }: Store): Promise<[StatusTotals[], number]> {
  return Promise.all([
    db.$queryRaw<StatusTotals[]>`
      SELECT status, (count(*) FILTER (WHERE kind = 'task'))::int AS tasks,
        extract(epoch FROM clock_timestamp() - min("updatedAt"))::float8 AS "idleSeconds",
        sum((progress #>> '{usage,inputTokens}')::float8) AS input,
        sum((progress #>> '{usage,cacheReadTokens}')::float8) AS "cacheRead",
        sum((progress #>> '{usage,cacheWriteTokens}')::float8) AS "cacheWrite",
        sum((progress #>> '{usage,outputTokens}')::float8) AS output,
        coalesce(sum((progress #>> '{usage,knownUsd}')::float8), 0) AS usd
      FROM tasks GROUP BY status`,
    db.approval.count({ where: { status: "pending" } }),
  ]);
}

/** Read afresh for each scrape, so that a figure which cannot be read is missing and never stale. */
export async function serviceGauges({ store, sockets }: Services): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge<string> =>
    new Gauge({ name: `nightjar_${name}`, help, labelNames, registers: [registry] });
  const [{ problems, workers }, stored] = await Promise.all([
    readiness(store),
    withinDatabaseDeadline(readTotals(store)).catch(() => null),
  ]);
  gauge("ready", "1 when a task could run now.").set(Number(problems.length === 0));
  gauge("database_up", "1 when the database answers.").set(Number(stored !== null));
  gauge("sockets", "Websockets signed in to this API.").set(sockets.socketCount);
  gauge("live_streams", "Streams in progress that this API keeps.").set(sockets.streamCount);
  if (!stored) return registry;

  const [totals, pendingApprovals] = stored;
  const totalsOf = (wanted: TaskStatus): StatusTotals[] => totals.filter(({ status }) => status === wanted);
  const tasks = gauge("tasks", "Tasks, by status. Rehearsals are left out.", ["status"]);
  for (const status of TaskStatus.options) tasks.set({ status }, sum(totalsOf(status), "tasks"));
  const tokens = gauge("task_tokens", "Tokens used by the stored tasks.", ["kind"]);
  for (const kind of TOKEN_KINDS) tokens.set({ kind }, sum(totals, kind));
  gauge("task_cost_usd", "Cost of the stored tasks' calls that had a price.").set(sum(totals, "usd"));
  gauge("queue_wait_seconds", "The longest that a queued task has gone without an event.").set(
    sum(totalsOf("queued"), "idleSeconds"),
  );
  gauge("approvals_pending", "Approvals that wait for a person.").set(pendingApprovals);
  gauge("workers", "Workers that are alive.").set(workers.length);
  gauge("worker_slots", "Tasks that the workers can run at once.").set(sum(workers, "concurrency"));
  gauge("worker_slots_busy", "Slots in use, as the workers last reported.").set(sum(workers, "running"));
  return registry;
}
