import type { Batch } from "@nightjar/protocol";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { formatMoment, formatUsd, plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { showError } from "../ui/show-error.ts";
import { useBatch, useBatchChange } from "./queries.ts";

export const STOP_WORDS: Record<string, string> = {
  batchBudget: "Stopped by the budget",
  batchDeadline: "Stopped by the deadline",
};

function proposalInWords({ maxUsd, deadline }: NonNullable<Batch["proposal"]>): string {
  const changes = [
    maxUsd && `raises the budget to ${formatUsd(maxUsd)}`,
    deadline && `moves the deadline to ${formatMoment(deadline)}`,
  ].filter(Boolean);
  return changes.length > 0 ? `Resuming ${changes.join(" and ")}.` : "";
}

interface ResumeProps {
  batchId: string;
  variant?: "primary" | "plain";
  /** Shown while there is nothing to resume. */
  otherwise?: ReactNode;
}

/** It sends the values that were proposed, so that what a person saw is what they get. */
export function ResumeButton({ batchId, variant = "primary", otherwise }: ResumeProps): ReactNode {
  const proposal = useBatch(batchId).data?.proposal;
  const resume = useBatchChange(() => api.batches.resumeBatch(batchId, proposal ?? {}));
  if (!proposal) return otherwise;
  const { maxUsd, deadline } = proposal;
  return (
    <Button
      variant={variant}
      icon={Play}
      title={proposalInWords(proposal)}
      busy={resume.isPending}
      onClick={() => resume.mutate(undefined, { onError: showError })}
    >
      Resume batch{maxUsd ? `, up to ${formatUsd(maxUsd)}` : deadline && ` until ${formatMoment(deadline)}`}
    </Button>
  );
}

export function StoppedNotice({ batch }: { batch: Batch }): ReactNode {
  const { stoppedBy, proposal, counts, spentUsd, maxUsd } = batch;
  const canWrite = useCanWrite(batch.teamId);
  if (!stoppedBy || !proposal) return null;
  const overUsd = spentUsd - (maxUsd ?? spentUsd);
  return (
    <Notice
      tone="warn"
      title={stoppedBy.code === "batchBudget" ? "The budget is spent" : "The deadline has passed"}
      actions={canWrite && <ResumeButton batchId={batch.id} />}
    >
      {overUsd >= 0.01 && `It is ${formatUsd(overUsd)} over: a model call that has begun runs to its end. `}
      {plural(counts.held, "task")} to go, with all work so far kept. {proposalInWords(proposal)}
    </Notice>
  );
}
