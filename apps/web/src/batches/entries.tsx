import { type BatchDetail, type BatchEntry, hasEnded, type Task } from "@nightjar/protocol";
import Link from "next/link";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { formatCost, totalTokens } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { ResultBadges } from "../proof/badges.tsx";
import { splitGitText } from "../tasks/reasons.ts";
import { StatusBadge } from "../tasks/status.tsx";
import { Button } from "../ui/button.tsx";
import { Nothing } from "../ui/states.tsx";
import { useBatchChange } from "./queries.ts";

/** The notice above the list says the rest, once. */
const STOP_WORDS: Record<string, string> = {
  batchBudget: "Stopped by the budget",
  batchDeadline: "Stopped by the deadline",
};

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
      <Link
        href={`/tasks/${task.id}`}
        prefetch={false}
        className="row-link max-sm:flex-wrap max-sm:gap-y-1.5"
      >
        <span className="w-6 shrink-0 self-start text-right text-muted tabular-nums">
          {batch.entries.indexOf(entry) + 1}
        </span>
        <div className="min-w-0 flex-1 max-sm:basis-3/4">
          <p className="wrap-anywhere line-clamp-2 font-medium sm:line-clamp-1">{task.title}</p>
          <p className="wrap-anywhere mt-0.5 line-clamp-3 text-muted text-xs">
            {[
              task.repoName,
              parent && task.reason?.code !== "dependency" && `After task ${parentAt + 1}`,
              reason,
            ]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </div>
        <span className="flex flex-wrap gap-1.5 empty:hidden max-sm:order-last">
          <ResultBadges task={task} />
        </span>
        {totalTokens(task.usage) > 0 && (
          <span className="min-w-10 text-right text-muted text-xs tabular-nums max-sm:hidden">
            {formatCost(task.usage).replace("Unknown", "Cost unknown")}
          </span>
        )}
        <span className="flex justify-end max-sm:-mr-1.5 max-sm:ml-9 sm:w-26">
          <StatusBadge task={task} />
        </span>
      </Link>
      {isStuck && canWrite && (
        <div className="pb-3 pl-13">
          <Button
            busy={drop.isPending}
            onClick={() => drop.mutate(undefined, { onError: ({ message }) => toast.error(message) })}
          >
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
