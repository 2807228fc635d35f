import type { ReportEntry, Task } from "@nightjar/protocol";
import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { ExternalLink, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { ResumeButton } from "../batches/resume.tsx";
import { api } from "../lib/api.ts";
import { useCanWrite, useIsAdmin } from "../lib/queries.ts";
import { Button, ButtonLink, buttonClass } from "../ui/button.tsx";
import { showError } from "../ui/show-error.ts";
import { REPORT_KEY } from "./queries.ts";

function useAction(act: () => Promise<unknown>): UseMutationResult<unknown, Error, void> {
  const queryClient = useQueryClient();
  return useMutation({
    mutationFn: act,
    onError: showError,
    onSettled: () => queryClient.invalidateQueries({ queryKey: REPORT_KEY }),
  });
}

function Go({ to, label, isUrgent }: { to: string; label: string; isUrgent?: boolean }): ReactNode {
  return (
    <ButtonLink href={to} variant={isUrgent ? "primary" : "plain"}>
      {label}
    </ButtonLink>
  );
}

function Retry({ task }: { task: Task }): ReactNode {
  const retry = useAction(() => api.retryTask(task.id));
  return (
    <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
      Retry
    </Button>
  );
}

/** Someone who may not take the action gets the way to the task. */
export function NextActionButton({ entry: { task, action } }: { entry: ReportEntry }): ReactNode {
  const [canWrite, isAdmin] = [useCanWrite(task.teamId), useIsAdmin()];
  const page = `/tasks/${task.id}`;
  if (action === "openPullRequest" && task.pullRequest)
    return (
      <a href={task.pullRequest.url} target="_blank" rel="noreferrer" className={buttonClass()}>
        Open pull request <ExternalLink className="size-3.5" />
      </a>
    );
  if (action === "review") return <Go to={page} label="See the change" />;
  if (action === "raiseBudget" && isAdmin) return <Go to="/budgets" label="Raise the budget" />;
  if (action === "decide" && canWrite) return <Go to="/inbox" label="Decide" isUrgent />;
  if (action === "choose" && canWrite) return <Go to={`/best-of/${task.bestOfId}`} label="Choose" isUrgent />;
  if (action === "retry" && canWrite) return <Retry task={task} />;
  if (action === "resumeBatch" && canWrite && task.batchId)
    return (
      <ResumeButton
        batchId={task.batchId}
        variant="plain"
        otherwise={<Go to={`/batches/${task.batchId}`} label="Open batch" />}
      />
    );
  return <Go to={page} label="Open task" />;
}
