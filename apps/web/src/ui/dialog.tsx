import * as Radix from "@radix-ui/react-dialog";
import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button.tsx";
import { Form } from "./form.tsx";

interface DialogProps {
  title: string;
  lead: string;
  onClose(): void;
  children?: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, lead, onClose, children }: DialogProps): ReactNode {
  const [opener] = useState(() => document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="safe-area fixed inset-0 z-40 grid grid-cols-1 place-items-center overflow-y-auto bg-[#0b0916]/55 p-3 backdrop-blur-[2px]">
          <Radix.Content
            className="card relative w-full max-w-2xl p-5 shadow-2xl outline-none sm:p-6"
            // A stray click must not throw away what was typed.
            onInteractOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Radix.Title className="wrap-anywhere pr-8 font-semibold text-base">{title}</Radix.Title>
            <Radix.Description className="mt-1 mb-5 text-muted">{lead}</Radix.Description>
            {children}
            <Button
              variant="quiet"
              icon={X}
              aria-label="Close"
              className="absolute top-3 right-3"
              onClick={onClose}
            />
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface DeleteDialogProps extends DialogProps {
  labels?: { keep: string; confirm: string };
  onDelete(): Promise<unknown>;
}

export function DeleteDialog({
  onDelete,
  labels = { keep: "Keep it", confirm: "Delete" },
  ...dialog
}: DeleteDialogProps): ReactNode {
  const deletion = useMutation({ mutationFn: onDelete, onSuccess: dialog.onClose });
  const actions = (
    <>
      <Button onClick={dialog.onClose}>{labels.keep}</Button>
      <Button type="submit" variant="danger" busy={deletion.isPending}>
        {labels.confirm}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog}>
      <Form request={deletion} onSubmit={() => deletion.mutate()} actions={actions} />
    </Dialog>
  );
}
