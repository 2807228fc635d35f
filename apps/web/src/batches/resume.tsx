import type { Batch } from "@nightjar/protocol";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { formatMoment, formatUsd, plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useBatchChange } from "./queries.ts";

function proposalInWords({ maxUsd, deadline }: NonNullable<Batch["proposal"]>): string {
  const changes = [
    maxUsd && `raises the budget to ${formatUsd(maxUsd)}`,
    deadline && `moves the deadline to ${formatMoment(deadline)}`,
  ].filter(Boolean);
  return changes.length > 0 ? `Resuming ${changes.join(" and ")}.` : "";
}

/** It sends the values that were proposed, so that what a person saw is what they get. */
export function ResumeButton({ batch: { id, teamId, proposal } }: { batch: Batch }): ReactNode {
  const resume = useBatchChange(() => api.batches.resumeBatch(id, proposal ?? {}));
  if (!useCanWrite(teamId) || !proposal) return null;
  return (
    <Button
      variant="primary"
      icon={Play}
      busy={resume.isPending}
      onClick={() => resume.mutate(undefined, { onError: ({ message }) => toast.error(message) })}
    >
      {proposal.maxUsd ? `Resume with ${formatUsd(proposal.maxUsd)}` : "Resume"}
    </Button>
  );
}

export function StoppedNotice({ batch }: { batch: Batch }): ReactNode {
  const { stoppedBy, proposal, counts } = batch;
  if (!stoppedBy || !proposal) return null;
  return (
    <Notice
      tone="warn"
      title={stoppedBy.code === "batchBudget" ? "The budget is spent" : "The deadline has passed"}
      actions={<ResumeButton batch={batch} />}
    >
      {plural(counts.held, "task")} to go, with all work so far kept. {proposalInWords(proposal)}
    </Notice>
  );
}
