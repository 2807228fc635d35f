import type { Dashboard } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { type LucideIcon, Server } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { STATUS_LOOKS } from "../tasks/status.tsx";
import { Link } from "../ui/link.tsx";
import { Loaded } from "../ui/states.tsx";

/** Workers report their slots on a timer, so no task's change announces them. */
const WORKERS_POLL_MS = 5000;
const TILE = "card min-w-0 p-3 sm:p-4";
const FIGURE = "font-semibold text-2xl tabular-nums tracking-tight";

function Heading({ icon: Icon, children }: { icon: LucideIcon; children: string }): ReactNode {
  return (
    <h2 className="flex items-center gap-1.5 font-medium text-muted text-xs">
      <Icon className="size-3.5 shrink-0" />
      {children}
    </h2>
  );
}

function OpenTasks({
  status,
  tasks,
}: {
  status: "running" | "queued" | "waiting";
  tasks: Dashboard["running"];
}): ReactNode {
  const { label, icon } = STATUS_LOOKS[status];
  return (
    <section aria-label={label} className={TILE}>
      <Link href={`/?status=${status}`} className="block space-y-1 rounded hover:text-accent">
        <Heading icon={icon}>{label}</Heading>
        <p className={FIGURE}>{tasks.count.toLocaleString("en")}</p>
      </Link>
      <ul className="mt-2 space-y-1 text-muted text-xs empty:hidden max-md:hidden">
        {tasks.oldest.map(({ id, title }) => (
          <li key={id}>
            <Link href={`/tasks/${id}`} title={title} className="block truncate hover:text-ink">
              {title}
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Workers({ workers }: Pick<Dashboard, "workers">): ReactNode {
  const free = workers.reduce((sum, { freeSlots }) => sum + freeSlots, 0);
  return (
    <section aria-label="Workers" className={clsx(TILE, "space-y-1 max-md:col-span-3")}>
      <Heading icon={Server}>Free slots</Heading>
      <p>
        <span className={FIGURE}>{free}</span>{" "}
        <span className="text-muted text-xs">
          {workers.length > 0 ? `on ${plural(workers.length, "worker")}` : "No worker is running"}
        </span>
      </p>
      <ul className="space-y-1 pt-1 text-muted text-xs empty:hidden">
        {workers.map(({ id, hostname, sandbox, slots, freeSlots }) => (
          <li key={id} className="flex items-center gap-2">
            <span title={`${hostname}, with ${sandbox}`} className="min-w-0 flex-1 truncate">
              {hostname}
            </span>
            <span className="h-1.5 w-10 shrink-0 overflow-hidden rounded-full bg-ink/10">
              <span
                className="block h-full bg-accent"
                style={{ width: `${100 - (100 * freeSlots) / slots}%` }}
              />
            </span>
            <span className="shrink-0 tabular-nums">
              {freeSlots} of {slots} free
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function RightNow(): ReactNode {
  const dashboard = useQuery({
    queryKey: ["tasks", "dashboard"],
    queryFn: () => api.insights.getDashboard(),
    refetchInterval: WORKERS_POLL_MS,
  });
  return (
    <Loaded query={dashboard}>
      {({ workers, ...tasks }) => (
        <div className="grid grid-cols-3 gap-2 sm:gap-3 md:grid-cols-[1fr_1fr_1fr_1.35fr]">
          {(["running", "queued", "waiting"] as const).map((status) => (
            <OpenTasks key={status} status={status} tasks={tasks[status]} />
          ))}
          <Workers workers={workers} />
        </div>
      )}
    </Loaded>
  );
}
