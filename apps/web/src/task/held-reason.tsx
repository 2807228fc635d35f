import { type BatchWaitCode, needsPerson, type Task } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { Layers, Wallet } from "lucide-react";
import type { ReactNode } from "react";
import { ResumeButton } from "../batches/resume.tsx";
import { api } from "../lib/api.ts";
import { useCanWrite, useIsAdmin } from "../lib/queries.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { showError } from "../ui/show-error.ts";
import { Moment } from "../ui/time.tsx";

const BATCH_TITLES: Record<BatchWaitCode, string> = {
  notStarted: "It waits for its batch",
  dependency: "It waits for another task",
  batchBudget: "Its batch has spent its budget",
  batchDeadline: "Its batch ran out of time",
};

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
      {canWrite && isStopped && <ResumeButton batchId={batchId} />}
      {canWrite && code === "dependency" && <DropDependency batchId={batchId} taskId={task.id} />}
      <ButtonLink href={`/batches/${batchId}`} icon={Layers}>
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
