import { hasEnded, type Task } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { CommandCompletion } from "../agent-config/command-completion.tsx";
import { api, wasRefused } from "../lib/api.ts";
import { useDraft } from "../lib/draft.ts";
import { errorBeyondFields } from "../lib/field-errors.ts";
import { Button } from "../ui/button.tsx";
import { submitOnModEnter } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";

function invitation({ status, reason }: Task): string {
  if (hasEnded(status)) return "Send a follow-up";
  if (reason?.code === "rewound") return "Say how to go on";
  return reason?.code === "approval"
    ? "Add a message for after the decision"
    : "Steer the agent at its next step";
}

export function Composer({ task }: { task: Task }): ReactNode {
  const { text, idempotencyKey, setText } = useDraft(task.id);
  const send = useMutation({
    mutationFn: () => api.sendMessage(task.id, { text }, { idempotencyKey }),
    onSuccess: () => setText(""),
  });
  const canSend = text.trim() !== "" && !send.isPending;
  return (
    <form
      className="mx-auto w-full max-w-3xl shrink-0 space-y-2 px-3 pb-3 sm:px-6 sm:pb-4"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSend) send.mutate();
      }}
    >
      {send.error && (
        <Notice
          tone="bad"
          title={`The message is still here${wasRefused(send.error) ? ", and was not sent" : ": send it again"}`}
        >
          {errorBeyondFields(send.error, [])}
        </Notice>
      )}
      <CommandCompletion above repoId={task.repoId} text={text} onChange={setText}>
        <div className="flex items-end gap-2 rounded-xl border border-edge bg-surface p-2 shadow-xs outline-accent has-[textarea:focus]:outline-2 has-[textarea:focus]:-outline-offset-1">
          <textarea
            aria-label="Message"
            placeholder={invitation(task)}
            rows={1}
            value={text}
            // What was typed during the request would be cleared with what was sent.
            readOnly={send.isPending}
            onChange={(event) => setText(event.target.value)}
            onKeyDown={submitOnModEnter}
            className="field-sizing-content max-h-48 min-w-0 flex-1 resize-none px-1.5 py-1.5 outline-none placeholder:text-muted pointer-coarse:text-base"
          />
          <Button
            type="submit"
            variant="primary"
            icon={ArrowUp}
            aria-label="Send"
            title="Send (Ctrl or ⌘ + Enter)"
            disabled={!canSend}
            busy={send.isPending}
          />
        </div>
      </CommandCompletion>
    </form>
  );
}
