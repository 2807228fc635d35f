import { INPUT_LIMITS, type ReviewRequest } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { api, wasRefused } from "../../lib/api.ts";
import { errorBeyondFields } from "../../lib/field-errors.ts";
import { plural } from "../../lib/format.ts";
import { Button } from "../../ui/button.tsx";
import { TextArea } from "../../ui/fields.tsx";
import { submitOnModEnter } from "../../ui/form.tsx";
import { Notice } from "../../ui/notice.tsx";
import { type DraftReview, excessChars } from "./comments.ts";
import { useReview } from "./use-review.ts";

/** `request` is the review as it would be sent now. */
export function SendReview({ taskId, request }: { taskId: string; request(): ReviewRequest }): ReactNode {
  const review = useReview();
  const { text, comments, idempotencyKey } = review;
  const send = useMutation({
    mutationFn: (_sent: DraftReview) => api.sendReview(taskId, request(), { idempotencyKey }),
    onSuccess(_task, sent): void {
      review.clear(sent);
      toast.success("The review was sent to the agent.");
    },
  });
  if (comments.length === 0 && text === "") return null;
  const excess = excessChars(request());
  return (
    <form
      aria-label="Review"
      // Above a phone's keyboard there is no room for both this and a comment's box.
      className={clsx(
        "bottom-0 -mb-4 space-y-2 border-t bg-surface py-3",
        review.editing ? "lg:sticky" : "sticky",
      )}
      onSubmit={(event) => {
        event.preventDefault();
        if (!send.isPending && excess === 0) send.mutate({ text, comments });
      }}
    >
      {send.error && (
        <Notice
          tone="bad"
          title={`The review is still here${wasRefused(send.error) ? ", and was not sent" : ": send it again"}`}
        >
          {errorBeyondFields(send.error, [])}
        </Notice>
      )}
      {excess > 0 && (
        <Notice tone="warn" title={`The review is ${plural(excess, "character")} too long to send`}>
          Comments on lines that have since changed are sent with the overall comment, and share its limit of{" "}
          {INPUT_LIMITS.noteChars.toLocaleString("en")} characters. Shorten or remove some.
        </Notice>
      )}
      <div className="flex items-end gap-2 *:first:flex-1">
        <TextArea
          name="text"
          label="Overall comment"
          placeholder="Overall (optional)"
          hideLabel
          grows
          rows={1}
          maxLength={INPUT_LIMITS.noteChars}
          value={text}
          readOnly={send.isPending}
          onChange={({ target }) => review.setText(target.value)}
          onKeyDown={submitOnModEnter}
        />
        <Button
          type="submit"
          variant="primary"
          className="mb-0.5"
          busy={send.isPending}
          disabled={excess > 0}
        >
          {comments.length > 0 ? `Send ${plural(comments.length, "comment")}` : "Send review"}
        </Button>
      </div>
    </form>
  );
}
