import type { BatchDetail, BatchRehearsal } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Sentences } from "../ui/sentences.tsx";
import { showError } from "../ui/show-error.ts";

function Problems({ rehearsal, canWrite }: { rehearsal: BatchRehearsal; canWrite: boolean }): ReactNode {
  const { taskId, repoId, repoName, hasEnded, problems } = rehearsal;
  const again = useMutation({
    mutationFn: () => api.rehearse(repoId),
    onError: showError,
  });
  const actions = (
    <>
      <ButtonLink href={`/tasks/${taskId}`}>Open the rehearsal</ButtonLink>
      {hasEnded && canWrite && (
        <Button icon={RotateCw} busy={again.isPending} onClick={() => again.mutate()}>
          Rehearse again
        </Button>
      )}
    </>
  );
  const outcome = hasEnded ? `found ${plural(problems.length, "problem")}` : "is held up";
  return (
    <Notice tone="warn" title={`The rehearsal of ${repoName} ${outcome}`} actions={actions}>
      <Sentences label="Problems" sentences={problems} />
    </Notice>
  );
}

/** Once the batch has no work left, its report says more than a rehearsal can. */
export function Rehearsals({ batch }: { batch: BatchDetail }): ReactNode {
  const canWrite = useCanWrite(batch.teamId);
  const { rehearsals, status } = batch;
  if (rehearsals.length === 0 || status === "finished" || status === "cancelled") return null;
  const troubled = rehearsals.filter(({ problems }) => problems.length > 0);
  const going = rehearsals.filter(({ hasEnded, problems }) => !hasEnded && problems.length === 0);
  return (
    <>
      {troubled.map((rehearsal) => (
        <Problems key={rehearsal.taskId} rehearsal={rehearsal} canWrite={canWrite} />
      ))}
      {going.length > 0 && (
        <Notice
          tone="accent"
          title={`Rehearsing ${going.length === 1 ? going[0]?.repoName : plural(going.length, "repo")}`}
        >
          Setup, checks and the push are being tried with no model. Any problem shows here.
        </Notice>
      )}
      {troubled.length + going.length === 0 && !batch.endedAt && (
        <Notice tone="good">
          {rehearsals.length === 1 ? "The rehearsal" : `The ${rehearsals.length} rehearsals`} found no
          problem.
        </Notice>
      )}
    </>
  );
}
