import { type BatchDetail, type BatchEntry, hasEnded, type Task } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { useCanWrite } from "../lib/queries.ts";
import { splitGitText } from "../tasks/reasons.ts";
import { TaskLink } from "../tasks/task-link.tsx";
import { Button } from "../ui/button.tsx";
import { showError } from "../ui/show-error.ts";
import { Nothing } from "../ui/states.tsx";
import { useBatchChange } from "./queries.ts";
import { STOP_WORDS } from "./resume.tsx";

/** Of a stop, the notice above the list says the rest, once. */
function reasonInRow({ status, reason }: Task): string | null {
  if (!reason || status === "cancelled") return null;
  return STOP_WORDS[reason.code] ?? splitGitText(reason.message).advice;
}

function EntryRow({ batch, entry }: { batch: BatchDetail; entry: BatchEntry }): ReactNode {
  const { task, afterTaskId } = entry;
  const parentAt = batch.entries.findIndex((each) => each.task.id === afterTaskId);
  const parent = batch.entries[parentAt]?.task;
  const isStuck = task.reason?.code === "dependency" && (!parent || hasEnded(parent.status));
  const canWrite = useCanWrite(batch.teamId);
  const drop = useBatchChange(() => api.batches.dropDependency(batch.id, { taskId: task.id }));
  const reason = reasonInRow(task);
  return (
    <li>
      <TaskLink task={task} number={batch.entries.indexOf(entry) + 1}>
        {[task.repoName, parent && task.reason?.code !== "dependency" && `After task ${parentAt + 1}`, reason]
          .filter(Boolean)
          .join(" · ")}
      </TaskLink>
      {isStuck && canWrite && (
        <div className="pb-3 pl-13">
          <Button busy={drop.isPending} onClick={() => drop.mutate(undefined, { onError: showError })}>
            Start without {parent ? `task ${parentAt + 1}` : "it"}
          </Button>
        </div>
      )}
    </li>
  );
}

export function Entries({ batch }: { batch: BatchDetail }): ReactNode {
  if (batch.entries.length === 0) return <Nothing>Its tasks have been deleted.</Nothing>;
  return (
    <ol aria-label="Tasks" className="card divide-y overflow-hidden">
      {batch.entries.map((entry) => (
        <EntryRow key={entry.task.id} batch={batch} entry={entry} />
      ))}
    </ol>
  );
}
