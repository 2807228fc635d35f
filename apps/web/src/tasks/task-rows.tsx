import type { Task } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { isStoppedByBatch, oneOfEachBatch, StoppedBatchRow } from "../batches/stopped-batches.tsx";
import { modelId } from "../lib/format.ts";
import { Button } from "../ui/button.tsx";
import { Ago } from "../ui/time.tsx";
import { splitGitText } from "./reasons.ts";
import { TaskLink } from "./task-link.tsx";

const URGENT_SHOWN = 5;

function TaskRow({ task }: { task: Task }): ReactNode {
  const reason = task.status === "cancelled" ? null : task.reason;
  return (
    <li>
      <TaskLink task={task}>
        {task.repoName} · <Ago time={task.updatedAt} /> · {task.createdBy.name}
        {reason && ` · ${splitGitText(reason.message).advice}`}
        {task.bestOfId && ` · An attempt by ${modelId(task.model)}`}
      </TaskLink>
    </li>
  );
}

function Rows({ tasks, children }: { tasks: Task[]; children?: ReactNode }): ReactNode {
  return (
    <ul className="divide-y">
      {children}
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
  const single = tasks.filter((task) => !isStoppedByBatch(task));
  return (
    <section aria-label="Waiting for a person" className="card overflow-hidden border-warn/35">
      <h2 className="border-warn/20 border-b bg-warn-soft px-4 py-2 font-medium text-warn text-xs">
        Waiting for a person
      </h2>
      <Rows tasks={showsAll ? single : single.slice(0, URGENT_SHOWN)}>
        {oneOfEachBatch(tasks).map((task) => (
          <StoppedBatchRow key={task.batchId} task={task} />
        ))}
      </Rows>
      {single.length > URGENT_SHOWN && (
        <Button
          variant="quiet"
          className="w-full rounded-none border-t"
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll ? "Show fewer" : `Show all ${single.length}`}
        </Button>
      )}
    </section>
  );
}
