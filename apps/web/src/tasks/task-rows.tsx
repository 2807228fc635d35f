import type { Task } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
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
        {task.repoName} · <Ago time={task.updatedAt} /> ·{" "}
        {reason ? splitGitText(reason.message).advice : task.createdBy.name}
        {task.bestOfId && ` · An attempt by ${modelId(task.model)}`}
      </TaskLink>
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
