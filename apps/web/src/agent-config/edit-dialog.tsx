import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { TextArea } from "../ui/fields.tsx";
import { Form, submitOnModEnter } from "../ui/form.tsx";

interface EditDialogProps {
  title: string;
  lead: string;
  text: string;
  onSave(text: string): Promise<unknown>;
  onClose(): void;
}

export function EditDialog({ text, onSave, ...dialog }: EditDialogProps): ReactNode {
  const save = useMutation({ mutationFn: onSave, onSuccess: dialog.onClose });
  return (
    <Dialog {...dialog}>
      <Form
        request={save}
        onSubmit={(values) => save.mutate(values.raw("text"))}
        actions={<Button onClick={dialog.onClose}>Cancel</Button>}
        confirm="Save"
      >
        <TextArea
          name="text"
          label="Markdown"
          code
          rows={16}
          defaultValue={text}
          onKeyDown={submitOnModEnter}
        />
      </Form>
    </Dialog>
  );
}
