import type { Task } from "@nightjar/protocol";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { formatCost, modelId, totalTokens } from "../lib/format.ts";
import { ResultBadges } from "../proof/badges.tsx";
import { Button } from "../ui/button.tsx";
import { Ago } from "../ui/time.tsx";
import { splitGitText } from "./reasons.ts";
import { StatusBadge } from "./status.tsx";

const URGENT_SHOWN = 5;

function TaskRow({ task }: { task: Task }): ReactNode {
  const reason = task.status === "cancelled" ? null : task.reason;
  return (
    <li>
      <Link
        href={`/tasks/${task.id}`}
        prefetch={false}
        className="row-link max-sm:flex-wrap max-sm:gap-y-1.5"
      >
        <div className="min-w-0 flex-1">
          <p className="wrap-anywhere line-clamp-2 font-medium sm:line-clamp-1">{task.title}</p>
          <p className="wrap-anywhere mt-0.5 line-clamp-2 text-muted text-xs sm:line-clamp-1">
            {task.repoName} · <Ago time={task.updatedAt} /> ·{" "}
            {reason ? splitGitText(reason.message).advice : task.createdBy.name}
            {task.bestOfId && ` · An attempt by ${modelId(task.model)}`}
          </p>
        </div>
        <span className="flex flex-wrap gap-1.5 empty:hidden max-sm:order-last max-sm:w-full">
          <ResultBadges task={task} />
        </span>
        {totalTokens(task.usage) > 0 && (
          <span className="min-w-10 text-right text-muted text-xs tabular-nums max-sm:hidden">
            {formatCost(task.usage).replace("Unknown", "Cost unknown")}
          </span>
        )}
        <span className="flex justify-end sm:w-26">
          <StatusBadge task={task} />
        </span>
      </Link>
    </li>
  );
}

function Rows({ tasks }: { tasks: Task[] }): ReactNode {
  return (
    <ul className="divide-y">
      {tasks.map((task) => (
        <TaskRow key={task.id} task={task} />
      ))}
    </ul>
  );
}

export function TaskRows({ tasks }: { tasks: Task[] }): ReactNode {
  if (tasks.length === 0) return null;
  return (
    <section aria-label="Tasks" className="card overflow-hidden">
      <Rows tasks={tasks} />
    </section>
  );
}

export function UrgentRows({ tasks }: { tasks: Task[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (tasks.length === 0) return null;
  return (
    <section aria-label="Waiting for a person" className="card overflow-hidden border-warn/35">
      <h2 className="border-warn/20 border-b bg-warn-soft px-4 py-2 font-medium text-warn text-xs">
        Waiting for a person
      </h2>
      <Rows tasks={showsAll ? tasks : tasks.slice(0, URGENT_SHOWN)} />
      {tasks.length > URGENT_SHOWN && (
        <Button
          variant="quiet"
          className="w-full rounded-none border-t"
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll ? "Show fewer" : `Show all ${tasks.length}`}
        </Button>
      )}
    </section>
  );
}
