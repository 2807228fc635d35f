import { type Attempt, type BestOf, hasEnded, isReady, standingVerdict } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { useCanWrite } from "../lib/queries.ts";
import { VerdictBadge } from "../proof/badges.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/form.tsx";
import { Sentence } from "../ui/sentences.tsx";

interface DeliverProps {
  bestOf: BestOf;
  attempt: Attempt;
}

function DeliverDialog({ bestOf, attempt, onClose }: DeliverProps & { onClose(): void }): ReactNode {
  const queryClient = useQueryClient();
  const deliver = useMutation({
    async mutationFn(): Promise<void> {
      await api.deliverTask(attempt.task.id);
      await queryClient.invalidateQueries({ queryKey: ["tasks"] });
    },
    onSuccess: onClose,
  });
  const atWork = bestOf.attempts.filter(({ task }) => !hasEnded(task.status)).length;
  const cancelling = atWork > 0 ? ` ${plural(atWork, "attempt")} still at work will be cancelled.` : "";
  return (
    <Dialog
      title={`Deliver attempt ${attempt.number}?`}
      lead={`Its commit is pushed, and no other attempt can be chosen afterwards.${cancelling}`}
      onClose={onClose}
    >
      <Form
        request={deliver}
        onSubmit={() => deliver.mutate()}
        actions={<Button onClick={onClose}>Not yet</Button>}
        confirm="Choose and push"
      >
        <p className="wrap-anywhere space-x-2">
          {attempt.proof.verdict && <VerdictBadge verdict={attempt.proof.verdict} />}{" "}
          <span>
            <Sentence text={attempt.proof.headline} />
          </span>
        </p>
      </Form>
    </Dialog>
  );
}

/** Nothing for an attempt that cannot be chosen. */
export function DeliverButton({ bestOf, attempt }: DeliverProps): ReactNode {
  const [asking, setAsking] = useState(false);
  const { id, teamId, status, held } = attempt.task;
  const mayBeChosen =
    useCanWrite(teamId) &&
    hasEnded(status) &&
    held === "attempt" &&
    (!bestOf.decided || bestOf.chosenTaskId === id);
  const isFavourite = attempt === bestOf.attempts[0] && isReady(standingVerdict(attempt));
  return (
    <>
      {mayBeChosen && (
        <Button icon={Upload} variant={isFavourite ? "primary" : "plain"} onClick={() => setAsking(true)}>
          Deliver this one
        </Button>
      )}
      {asking && <DeliverDialog bestOf={bestOf} attempt={attempt} onClose={() => setAsking(false)} />}
    </>
  );
}
