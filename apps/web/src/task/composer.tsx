import { EDITED_CODE, hasEnded, type MessageRequest, type Task } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { CommandCompletion } from "../agent-config/command-completion.tsx";
import { AttachButton, DropTarget, PickedFiles, pasteInto } from "../attachments/picking.tsx";
import { useAttachments } from "../attachments/use-attachments.ts";
import { api, wasRefused } from "../lib/api.ts";
import { useDraft } from "../lib/draft.ts";
import { errorBeyondFields } from "../lib/field-errors.ts";
import { Button } from "../ui/button.tsx";
import { submitOnModEnter } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";

function invitation({ status, reason }: Task): string {
  if (hasEnded(status)) return "Send a follow-up";
  if (reason?.code === "rewound" || reason?.code === EDITED_CODE) return "Say how to go on";
  return reason?.code === "approval"
    ? "Add a message for after the decision"
    : "Steer the agent at its next step";
}

export function Composer({ task }: { task: Task }): ReactNode {
  const { text, idempotencyKey, setText } = useDraft(task.id);
  const attachments = useAttachments(task.id);
  const { ids } = attachments;
  // The same text with other files is another message. An id's end is its random part.
  const key = [idempotencyKey, ...(ids ?? []).map((id) => id.slice(-12))].join();
  const send = useMutation({
    mutationFn: (message: MessageRequest) => api.sendMessage(task.id, message, { idempotencyKey: key }),
    onSuccess(_task, message) {
      setText("");
      attachments.clear(message.attachments);
    },
  });
  const canSend = text.trim() !== "" && attachments.isReady && !send.isPending;
  return (
    <form
      className="mx-auto w-full max-w-3xl shrink-0 space-y-2 px-3 pb-3 sm:px-6 sm:pb-4"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSend) send.mutate({ text, attachments: ids });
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
      <DropTarget attachments={attachments} />
      <PickedFiles attachments={attachments} />
      <CommandCompletion above repoId={task.repoId} text={text} onChange={setText}>
        <div className="flex items-end gap-1 rounded-xl border border-edge bg-surface p-2 shadow-xs outline-accent has-[textarea:focus]:outline-2 has-[textarea:focus]:-outline-offset-1">
          <AttachButton attachments={attachments} />
          <textarea
            aria-label="Message"
            placeholder={ids ? "Say what to do with the files" : invitation(task)}
            rows={1}
            value={text}
            // What was typed during the request would be cleared with what was sent.
            readOnly={send.isPending}
            onChange={(event) => setText(event.target.value)}
            onPaste={pasteInto(attachments)}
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
