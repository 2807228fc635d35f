import type { Task } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { uniqueBy } from "remeda";
import { plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Link } from "../ui/link.tsx";
import { BatchBadge } from "./progress.tsx";
import { useBatch } from "./queries.ts";
import { ResumeButton, STOP_WORDS } from "./resume.tsx";

export function isStoppedByBatch({ batchId, reason }: Task): boolean {
  return batchId !== null && (reason?.code ?? "") in STOP_WORDS;
}

/** One task for each batch that has stopped any of these. */
export function oneOfEachBatch(tasks: Task[]): Task[] {
  return uniqueBy(tasks.filter(isStoppedByBatch), ({ batchId }) => batchId);
}

/** Stands for all of the tasks that this one's batch has stopped, since one click resumes them. */
export function StoppedBatchRow({ task: { batchId, teamId, reason } }: { task: Task }): ReactNode {
  const id = batchId ?? "";
  const batch = useBatch(id).data;
  const canWrite = useCanWrite(teamId);
  const facts = [
    STOP_WORDS[reason?.code ?? ""],
    batch && `${plural(batch.counts.held, "task")} to go`,
    batch?.createdBy.name,
  ];
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-3">
      <div className="wrap-anywhere min-w-0 flex-1 basis-48">
        <Link href={`/batches/${id}`} className="rounded font-medium hover:underline">
          Batch{batch && `: ${batch.name}`}
        </Link>
        <p className="mt-0.5 text-muted text-xs">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      {canWrite ? <ResumeButton batchId={id} variant="plain" /> : batch && <BatchBadge batch={batch} />}
    </li>
  );
}
