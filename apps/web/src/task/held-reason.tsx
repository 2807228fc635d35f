import type { BatchWaitCode, Task } from "@nightjar/protocol";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Layers, Play, Wallet } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { formatMoment, formatUsd } from "../lib/format.ts";
import { useCanWrite, useIsAdmin } from "../lib/queries.ts";
import { needsPerson } from "../tasks/reasons.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Moment } from "../ui/time.tsx";

const BATCH_TITLES: Record<BatchWaitCode, string> = {
  notStarted: "Its batch has not started it yet",
  dependency: "It waits for another task",
  batchBudget: "Its batch has spent its budget",
  batchDeadline: "Its batch ran out of time",
};

function showError({ message }: Error): void {
  toast.error(message);
}

export function BudgetReason({ task: { reason, resumeAt } }: { task: Task }): ReactNode {
  const link = (
    <ButtonLink href="/budgets" icon={Wallet}>
      {useIsAdmin() ? "Raise the budget" : "See the budgets"}
    </ButtonLink>
  );
  return (
    <Notice tone="warn" title="A budget is used up" actions={link}>
      {reason?.message}
      {resumeAt && (
        <p className="mt-1">
          Unless it is raised, that is on <Moment time={resumeAt} />, your time.
        </p>
      )}
    </Notice>
  );
}

/** It sends what its label names, so that nobody agrees to a sum that they have not seen. */
function ResumeBatch({ batchId }: { batchId: string }): ReactNode {
  const proposal = useQuery({
    queryKey: ["batches", batchId, "proposal"],
    queryFn: async () => (await api.batches.getBatch(batchId)).proposal,
    gcTime: 0,
  }).data;
  const resume = useMutation({
    mutationFn: () => api.batches.resumeBatch(batchId, proposal ?? {}),
    onError: showError,
  });
  if (!proposal) return null;
  const { maxUsd, deadline } = proposal;
  const terms = [maxUsd && `with ${formatUsd(maxUsd)} in all`, deadline && `until ${formatMoment(deadline)}`];
  return (
    <Button
      variant="primary"
      icon={Play}
      className="h-auto! min-h-8 max-w-full whitespace-normal! py-1 text-left"
      busy={resume.isPending}
      onClick={() => resume.mutate()}
    >
      Resume the batch {terms.filter(Boolean).join(", ")}
    </Button>
  );
}

function DropDependency({ batchId, taskId }: { batchId: string; taskId: string }): ReactNode {
  const drop = useMutation({
    mutationFn: () => api.batches.dropDependency(batchId, { taskId }),
    onError: showError,
  });
  return (
    <Button busy={drop.isPending} onClick={() => drop.mutate()}>
      Start without it
    </Button>
  );
}

export function BatchReason({ task, batchId }: { task: Task; batchId: string }): ReactNode {
  const canWrite = useCanWrite(task.teamId);
  const code = task.reason?.code as BatchWaitCode;
  const isStopped = needsPerson(task);
  const actions = (
    <>
      {canWrite && isStopped && <ResumeBatch batchId={batchId} />}
      {canWrite && code === "dependency" && <DropDependency batchId={batchId} taskId={task.id} />}
      <ButtonLink href={`/batches/${batchId}`} prefetch={false} icon={Layers}>
        Open the batch
      </ButtonLink>
    </>
  );
  return (
    <Notice tone={isStopped ? "warn" : "neutral"} title={BATCH_TITLES[code]} actions={actions}>
      {task.reason?.message}
    </Notice>
  );
}
