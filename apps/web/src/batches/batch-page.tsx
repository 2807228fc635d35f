"use client";

import type { BatchDetail } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { FileText, Pencil, Play, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "../lib/api.ts";
import { formatMoment, formatUsd, plural } from "../lib/format.ts";
import { usePathId } from "../lib/hooks.ts";
import { useCanWrite } from "../lib/queries.ts";
import { ConnectionBadge } from "../tasks/connection-badge.tsx";
import { useLiveTasks } from "../tasks/live-tasks.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Page } from "../ui/page.tsx";
import { showError } from "../ui/show-error.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { EditDialog } from "./edit-dialog.tsx";
import { Entries } from "./entries.tsx";
import { BatchBadge, ProgressBar, ProgressLegend, taskCount } from "./progress.tsx";
import { BATCHES_KEY, useBatchChange } from "./queries.ts";
import { Rehearsals } from "./rehearsals.tsx";
import { StoppedNotice } from "./resume.tsx";
import { useTeamName } from "./teams.tsx";

/** Only tasks' changes of status are announced, so spend and the batch's own state are asked for. */
const POLL_MS = { live: 3000, ended: 15_000 };

function Facts({ batch }: { batch: BatchDetail }): ReactNode {
  const { status, startAt, deadline, spentUsd, maxUsd, unpricedCalls, toReview, maxToReview } = batch;
  const spent = `${unpricedCalls > 0 ? "At least " : ""}${formatUsd(spentUsd)}`;
  const facts = {
    [status === "scheduled" ? "Starts" : "Start"]: formatMoment(startAt),
    Deadline: deadline ? formatMoment(deadline) : "None",
    Spent: maxUsd === null ? spent : `${spent} of ${formatUsd(maxUsd)}`,
    "To review": maxToReview === null ? toReview : `${toReview} of at most ${maxToReview}`,
  };
  return (
    <dl className="grid grid-cols-2 gap-4 sm:grid-cols-4">
      {Object.entries(facts).map(([term, value]) => (
        <div key={term}>
          <dt className="text-muted text-xs">{term}</dt>
          <dd className="mt-0.5 text-balance font-medium">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Controls({ batch }: { batch: BatchDetail }): ReactNode {
  const { id, status, createdAt } = batch;
  const [dialog, setDialog] = useState<"edit" | "cancel">();
  const close = (): void => setDialog(undefined);
  const cancel = useBatchChange(() => api.batches.cancelBatch(id));
  // A start time in the past is now, by the service's clock.
  const start = useBatchChange(() => api.batches.updateBatch(id, { startAt: createdAt }));
  return (
    <div className="flex flex-wrap gap-2">
      {status === "scheduled" && (
        <Button
          icon={Play}
          busy={start.isPending}
          onClick={() => start.mutate(undefined, { onError: showError })}
        >
          Start now
        </Button>
      )}
      <Button icon={Pencil} onClick={() => setDialog("edit")}>
        Edit
      </Button>
      {status !== "finished" && status !== "cancelled" && (
        <Button variant="danger" onClick={() => setDialog("cancel")}>
          Cancel batch
        </Button>
      )}
      {dialog === "edit" && <EditDialog batch={batch} onClose={close} />}
      {dialog === "cancel" && (
        <DeleteDialog
          title="Cancel the batch?"
          lead="Its tasks that have not ended are cancelled. Their work so far, and all branches and pull requests, are kept."
          labels={{ keep: "Let it go on", confirm: "Cancel batch" }}
          onDelete={() => cancel.mutateAsync()}
          onClose={close}
        />
      )}
    </div>
  );
}

function BatchView({ batch, badge }: { batch: BatchDetail; badge: ReactNode }): ReactNode {
  const { id, name, teamId, createdBy, scheduleId, counts } = batch;
  const team = useTeamName(teamId);
  const canWrite = useCanWrite(teamId);
  const origin = scheduleId ? `from ${createdBy.name}'s schedule` : `from ${createdBy.name}`;
  const report = (
    <ButtonLink
      href={`/report?batch=${id}`}
      icon={FileText}
      variant={batch.status === "finished" ? "primary" : "plain"}
    >
      Report
    </ButtonLink>
  );
  return (
    <Page
      title={name}
      lead={`${plural(taskCount(batch), "task")} ${origin}${team ? `, for ${team}` : ""}.`}
      actions={report}
    >
      <StoppedNotice batch={batch} />
      <Rehearsals batch={batch} />
      <section aria-label="Progress" className="card space-y-4 p-4 sm:p-5">
        <div className="flex flex-wrap items-center justify-between gap-3">
          <div className="flex gap-2">
            <BatchBadge batch={batch} />
            {badge}
          </div>
          {canWrite && <Controls batch={batch} />}
        </div>
        <div className="space-y-2">
          <ProgressBar counts={counts} className="h-2" />
          <ProgressLegend counts={counts} />
        </div>
        <Facts batch={batch} />
      </section>
      <Entries batch={batch} />
    </Page>
  );
}

function LiveBatch({ id }: { id: string }): ReactNode {
  const connection = useLiveTasks();
  const query = useQuery({
    queryKey: [...BATCHES_KEY, id],
    queryFn: () => api.batches.getBatch(id),
    refetchInterval: ({ state }) => (state.data?.endedAt === null ? POLL_MS.live : POLL_MS.ended),
  });
  if (query.data) return <BatchView batch={query.data} badge={<ConnectionBadge state={connection} />} />;
  return (
    <Page title="Batch">
      {hasStatus(query.error, 404) ? (
        <Empty
          icon={SearchX}
          title="No such batch"
          action={<ButtonLink href="/batches">Go to batches</ButtonLink>}
        >
          The address may be mistyped, or the batch may be another team's.
        </Empty>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

export function BatchPage(): ReactNode {
  const id = usePathId();
  return id !== undefined && <LiveBatch key={id} id={id} />;
}
