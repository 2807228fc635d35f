import { irreversibleAfter, stepEnd } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency, useOnward } from "../lib/hooks.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { TextArea } from "../ui/fields.tsx";
import { Form, submitOnModEnter } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { useCommand } from "./commands.ts";
import { useFeed, useFeedPart } from "./feed-context.ts";

const WORDS = {
  rewind: {
    verb: "Rewind",
    preposition: "to",
    lead: "Files and conversation go back to how they were after it. Later steps stay in the log, and you can return to them.",
  },
  fork: {
    verb: "Fork",
    preposition: "from",
    lead: "A new task, with its own branch, starts from the files and conversation as they were after it. This task is not changed.",
  },
};
export type Cut = keyof typeof WORDS;

function Consequences({ seq, isRunning }: { seq: number; isRunning: boolean }): ReactNode {
  const { events } = useFeed();
  const cancel = useCommand("cancelTask");
  const facts = [
    ...irreversibleAfter(events, stepEnd(events, seq)),
    "What was spent, and any permission that was granted.",
  ];
  return (
    <>
      <Notice tone="warn" title="A rewind cannot take back">
        <ul className="list-disc pl-4">
          {facts.map((fact) => (
            <li key={fact}>{fact}</li>
          ))}
        </ul>
      </Notice>
      {isRunning && (
        <Notice
          tone="neutral"
          actions={
            <Button busy={cancel.isPending} onClick={() => cancel.mutate()}>
              Cancel the task
            </Button>
          }
        >
          The task is running, and has to stop first.
        </Notice>
      )}
    </>
  );
}

interface RewindDialogProps {
  cut: Cut;
  seq: number;
  /** Such as "step 3". */
  place: string;
  onClose(): void;
}

export function RewindDialog({ cut, seq, place, onClose }: RewindDialogProps): ReactNode {
  const { taskId } = useFeed();
  const isRunning = useFeedPart(({ log }) => log?.progress.status === "running");
  const onward = useOnward();
  const once = useIdempotency();
  const request = useMutation({
    mutationFn(values: FormValues) {
      const body = { seq, text: values.text("text") };
      return api[`${cut}Task`](taskId, body, once(body));
    },
    onSuccess(task) {
      onClose();
      if (cut === "fork") onward.push(`/tasks/${task.id}`);
    },
  });
  const { verb, preposition, lead } = WORDS[cut];
  const submit = (
    <Button type="submit" variant="primary" disabled={cut === "rewind" && isRunning} busy={request.isPending}>
      {verb}
    </Button>
  );
  return (
    <Dialog title={`${verb} ${preposition} ${place}`} lead={lead} onClose={onClose}>
      <Form request={request} onSubmit={request.mutate} actions={submit}>
        <TextArea
          name="text"
          label="Next message"
          hint="Without one, the task waits for you."
          rows={3}
          onKeyDown={submitOnModEnter}
        />
        {cut === "rewind" && <Consequences seq={seq} isRunning={isRunning} />}
      </Form>
    </Dialog>
  );
}
