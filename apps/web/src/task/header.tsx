import { hasEnded, needsPerson, type Task } from "@nightjar/protocol";
import type { ConnectionState } from "@nightjar/sdk";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import {
  CircleStop,
  Download,
  Ellipsis,
  FoldVertical,
  GitMerge,
  Settings2,
  SquareTerminal,
  Trash2,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useOnward } from "../lib/hooks.ts";
import { useCanWrite, useMe } from "../lib/queries.ts";
import { OutcomeBadge } from "../rehearsal/outcome-badge.tsx";
import { ConnectionBadge } from "../tasks/connection-badge.tsx";
import { useTakeOver } from "../terminal/use-take-over.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Link } from "../ui/link.tsx";
import { Menu } from "../ui/menu.tsx";
import { DocumentTitle } from "../ui/page.tsx";
import { showError } from "../ui/show-error.ts";
import { Ago } from "../ui/time.tsx";
import { useCommand } from "./commands.ts";
import type { TaskLog } from "./log/task-feed.ts";
import { OptionsDialog } from "./options-dialog.tsx";

interface TaskHeaderProps {
  task: Task;
  log: TaskLog;
  connection: ConnectionState;
}

function download(url: string): void {
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}

function DeleteTask({ task, onClose }: { task: Task; onClose(): void }): ReactNode {
  const queryClient = useQueryClient();
  const onward = useOnward();
  async function remove(): Promise<void> {
    await api.deleteTask(task.id);
    queryClient.removeQueries({ queryKey: ["tasks"] });
    onward.replace(task.kind === "rehearsal" ? `/repos/${task.repoId}` : "/");
  }
  return (
    <DeleteDialog
      title={`Delete this ${task.kind}?`}
      lead={
        task.kind === "rehearsal"
          ? "Its log and report are deleted for good."
          : "Its log and checkpoints are deleted for good, with any work that was not pushed. A pushed branch stays."
      }
      onDelete={remove}
      onClose={onClose}
    />
  );
}

export function TaskHeader({ task, log, connection }: TaskHeaderProps): ReactNode {
  const [editing, setEditing] = useState(false);
  const [deleting, setDeleting] = useState(false);
  const me = useMe().data;
  const canWrite = useCanWrite(task.teamId);
  const mayDelete =
    canWrite && hasEnded(task.status) && (me?.role === "admin" || me?.id === task.createdBy.id);
  const maySteer = canWrite && task.kind === "task";
  const cancel = useCommand("cancelTask");
  const compact = useCommand("compactTask");
  const takeOver = useTakeOver(task);
  const mayUpdate =
    canWrite && hasEnded(task.status) && task.commit !== null && task.pullRequest?.state !== "merged";
  const update = useMutation({
    mutationFn: () => api.updateFromBase(task.id),
    onError: showError,
  });
  return (
    <div className="flex shrink-0 items-center gap-2 bg-surface px-4 py-3 sm:px-6 lg:border-b">
      <DocumentTitle>{needsPerson(task) ? `Needs you: ${task.title}` : task.title}</DocumentTitle>
      <div className="min-w-0 flex-1">
        <h1
          title={task.title}
          className="wrap-anywhere line-clamp-2 font-semibold tracking-tight sm:line-clamp-1 sm:text-base"
        >
          {task.title}
        </h1>
        <div className="mt-1 flex items-center gap-2 text-muted text-xs">
          <span role="status" aria-label="Status" className="flex">
            <OutcomeBadge task={task} report={log.report} />
          </span>
          <ConnectionBadge state={connection} />
          <Link href={`/repos/${task.repoId}`} className="truncate py-1 font-medium hover:text-ink">
            {task.repoName}
          </Link>
          {task.batchId && (
            <Link href={`/batches/${task.batchId}`} className="link shrink-0 py-1">
              In a batch
            </Link>
          )}
          <span className="truncate max-sm:hidden">
            <span className="mr-2">·</span>Started by {task.createdBy.name}, <Ago time={task.createdAt} />
          </span>
        </div>
      </div>
      {takeOver && (
        <Button
          icon={SquareTerminal}
          title="Open a terminal in the task's sandbox"
          className="max-sm:hidden"
          busy={takeOver.isPending}
          onClick={takeOver.run}
        >
          Take over
        </Button>
      )}
      {canWrite && !hasEnded(task.status) && !task.endedAs && (
        <Button icon={CircleStop} busy={cancel.isPending || log.isCancelling} onClick={() => cancel.mutate()}>
          Cancel
        </Button>
      )}
      {/* A phone has it in the menu only: a bare icon would not say that it pushes. */}
      {mayUpdate && (
        <Button
          icon={GitMerge}
          title={`Merge ${task.baseBranch} into the task's branch, and prove it again`}
          className="max-sm:hidden"
          busy={update.isPending}
          onClick={() => update.mutate()}
        >
          Update from base
        </Button>
      )}
      <Menu
        trigger={<Button icon={Ellipsis} aria-label="Task actions" />}
        actions={[
          takeOver !== null && { label: "Take over in a terminal", icon: SquareTerminal, run: takeOver.run },
          mayUpdate && { label: "Update from base", icon: GitMerge, run: () => update.mutate() },
          maySteer && { label: "Mode, model and limits", icon: Settings2, run: () => setEditing(true) },
          maySteer && { label: "Compact the context", icon: FoldVertical, run: () => compact.mutate() },
          { label: "Export as JSONL", icon: Download, run: () => download(api.exportUrl(task.id)) },
          mayDelete && { label: "Delete", icon: Trash2, run: () => setDeleting(true) },
        ]}
      />
      {deleting && <DeleteTask task={task} onClose={() => setDeleting(false)} />}
      {editing && <OptionsDialog task={task} onClose={() => setEditing(false)} />}
    </div>
  );
}
