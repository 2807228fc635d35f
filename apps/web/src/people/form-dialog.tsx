import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { FormValues } from "../lib/form-values.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/form.tsx";
import { useRefresh } from "./queries.ts";

interface FormDialogProps<Made> {
  title: string;
  lead: string;
  confirm: string;
  save(values: FormValues): Promise<Made>;
  /** What takes the form's place. Without it, the dialog closes. */
  show?(made: Made): ReactNode;
  onClose(): void;
  children?: ReactNode;
}

export function FormDialog<Made>({
  confirm,
  save,
  show,
  children,
  ...dialog
}: FormDialogProps<Made>): ReactNode {
  const refresh = useRefresh();
  const saving = useMutation({
    mutationFn: save,
    onSuccess: () => refresh().then(show ? undefined : dialog.onClose),
  });
  return (
    <Dialog {...dialog}>
      {saving.isSuccess && show ? (
        show(saving.data)
      ) : (
        <Form request={saving} onSubmit={saving.mutate} confirm={confirm}>
          {children}
        </Form>
      )}
    </Dialog>
  );
}
