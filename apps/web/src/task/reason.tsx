import {
  EDITED_CODE,
  needsPerson,
  type Task,
  type TaskLimits,
  type Reason as TaskReason,
  waitsForBatch,
} from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { History, RotateCw, Settings2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useCanWrite, useIsAdmin } from "../lib/queries.ts";
import { BaseBranchField } from "../tasks/base-branch-field.tsx";
import { isMendedInRepo } from "../tasks/reasons.ts";
import { EditedReason } from "../terminal/edited-reason.tsx";
import { Exact } from "../text/exact.tsx";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Input } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Moment } from "../ui/time.tsx";
import { useCommand } from "./commands.ts";
import { useFeed } from "./feed-context.ts";
import { BatchReason, BudgetReason } from "./held-reason.tsx";
import type { Entry } from "./log/entries.ts";
import { placeWithRoom } from "./log/places.ts";
import { OptionsDialog } from "./options-dialog.tsx";
import { ReasonText } from "./reason-text.tsx";
import { RewindDialog } from "./rewind-dialog.tsx";

const LIMIT_LABELS: Record<keyof TaskLimits, string> = {
  maxSteps: "New step limit",
  maxMinutes: "New time limit, in minutes",
  maxUsd: "New spend limit, in US dollars",
};
const MODEL_CODES = ["model", "contextTooSmall", "modelUnavailable", "rateLimit"];
/** A retry would only stop in the same place. */
const MESSAGE_CODES = ["rewound", "repeating", "refused"];

function isLimit(code: string): code is keyof TaskLimits {
  return Object.hasOwn(LIMIT_LABELS, code);
}

function RaiseLimit({ task, limit }: { task: Task; limit: keyof TaskLimits }): ReactNode {
  const name = `limits.${limit}`;
  const raise = useMutation({
    mutationFn: (values: FormValues) => api.updateTask(task.id, { limits: { [limit]: values.number(name) } }),
  });
  const current = task.limits[limit] ?? 0;
  // One reply can take the spend far past its limit.
  const used = limit === "maxUsd" ? Math.max(current, task.usage.knownUsd) : current;
  return (
    <div className="mt-3">
      <Form request={raise} onSubmit={raise.mutate} confirm="Raise the limit and go on">
        <Input
          name={name}
          label={LIMIT_LABELS[limit]}
          type="number"
          min={current}
          step={limit === "maxSteps" ? 1 : "any"}
          required
          defaultValue={Math.ceil(used * 2)}
        />
      </Form>
    </div>
  );
}

function ChangeBase({ task }: { task: Task }): ReactNode {
  const change = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      await api.updateTask(task.id, { baseBranch: values.text("baseBranch") ?? null });
      await api.retryTask(task.id);
    },
  });
  return (
    <div className="mt-3">
      <Form request={change} onSubmit={change.mutate} confirm="Start from this branch">
        <BaseBranchField repoId={task.repoId} />
      </Form>
    </div>
  );
}

function RewindForRoom({ entries }: { entries: readonly Entry[] }): ReactNode {
  const [asking, setAsking] = useState(false);
  const place = placeWithRoom(entries, useFeed().events);
  if (!place) return null;
  return (
    <>
      <Button icon={History} onClick={() => setAsking(true)}>
        Rewind to {place.name}
      </Button>
      {asking && (
        <RewindDialog cut="rewind" seq={place.seq} place={place.name} onClose={() => setAsking(false)} />
      )}
    </>
  );
}

interface ReasonProps {
  task: Task;
  entries: readonly Entry[];
}

export function EditRepo({ repoId }: { repoId: string }): ReactNode {
  if (!useIsAdmin()) return null;
  return (
    <ButtonLink href={`/repos/${repoId}`} icon={Settings2}>
      Edit the repo
    </ButtonLink>
  );
}

function Remedies({ task, entries, reason }: ReasonProps & { reason: TaskReason }): ReactNode {
  const [editing, setEditing] = useState(false);
  const retry = useCommand("retryTask");
  const isAdmin = useIsAdmin();
  return (
    <>
      <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
        {task.resumeAt ? "Retry now" : "Retry"}
      </Button>
      {reason.code === "contextTooSmall" && <RewindForRoom entries={entries} />}
      {isMendedInRepo(reason) && <EditRepo repoId={task.repoId} />}
      {MODEL_CODES.includes(reason.code) && (
        <>
          <Button onClick={() => setEditing(true)}>Use another model</Button>
          {isAdmin && (
            <ButtonLink href="/models" icon={Settings2}>
              Edit models
            </ButtonLink>
          )}
        </>
      )}
      {editing && <OptionsDialog task={task} onClose={() => setEditing(false)} />}
    </>
  );
}

function Withheld({ task, message }: { task: Task; message: string }): ReactNode {
  const retry = useCommand("retryTask");
  const actions = (
    <>
      <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
        Retry
      </Button>
      <ButtonLink href={`/repos/${task.repoId}`} icon={Settings2}>
        Repo's rules and secrets
      </ButtonLink>
      <ButtonLink href="/policy" icon={Settings2}>
        Server's rules
      </ButtonLink>
    </>
  );
  return (
    <Notice
      tone="warn"
      title="The policy holds this change back"
      actions={useCanWrite(task.teamId) && actions}
    >
      <Exact text={message} />
      <p className="mt-1 text-[0.8125rem] text-muted">
        The agent was asked to mend it, and has not. Its work is kept under Changes, and you can also rewind
        to an earlier step.
      </p>
    </Notice>
  );
}

/** Why the task is not running, and what mends that. An approval has a card of its own. */
export function Reason({ task, entries }: ReasonProps): ReactNode {
  const { status, reason, resumeAt, batchId } = task;
  const canWrite = useCanWrite(task.teamId);
  if (!reason || reason.code === "approval") return null;
  const { code, message } = reason;
  if (code === "tooLarge")
    return (
      <Notice tone="warn" title="No worker has room for it" actions={<EditRepo repoId={task.repoId} />}>
        {message}
      </Notice>
    );
  if (code === "repoBusy")
    return (
      <Notice
        tone="neutral"
        title="It waits for its turn in the repo"
        actions={<EditRepo repoId={task.repoId} />}
      >
        {message}
      </Notice>
    );
  if (code === EDITED_CODE) return <EditedReason task={task} message={message} />;
  if (code === "budget") return <BudgetReason task={task} />;
  if (batchId && waitsForBatch(task)) return <BatchReason task={task} batchId={batchId} />;
  if (status !== "waiting" && status !== "failed") return <Notice tone="neutral">{message}</Notice>;
  if (isLimit(code))
    return (
      <Notice tone="warn" title="The task reached a limit">
        {message}
        {canWrite && <RaiseLimit task={task} limit={code} />}
      </Notice>
    );
  if (reason.cause === "noSuchBranch" && status === "failed")
    return (
      <Notice tone="bad" title="The base branch was not found">
        {message}
        {canWrite && <ChangeBase task={task} />}
      </Notice>
    );
  if (code === "delivery" && reason.cause === "withheld") return <Withheld task={task} message={message} />;
  const waiting = `The ${task.kind} ${needsPerson(task) ? "needs you" : "is waiting"}`;
  return (
    <Notice
      tone={status === "failed" ? "bad" : "warn"}
      title={status === "failed" ? "The task failed" : waiting}
      actions={
        canWrite &&
        !MESSAGE_CODES.includes(code) && <Remedies task={task} entries={entries} reason={reason} />
      }
    >
      <ReasonText message={message} />
      {code === "refused" && <p className="mt-1">Send another message to go on.</p>}
      {code === "settings" && <p className="mt-1">Mend the file on the repo's default branch, then retry.</p>}
      {resumeAt && (
        <p className="mt-1">
          It tries again by itself on <Moment time={resumeAt} />.
        </p>
      )}
    </Notice>
  );
}
