import type { Batch } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Input } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { BoundFields, localTime, readBounds, readTime, TimeFields } from "./bound-fields.tsx";
import { useBatchChange } from "./queries.ts";

export function EditDialog({ batch, onClose }: { batch: Batch; onClose(): void }): ReactNode {
  const [opened] = useState(batch);
  const save = useBatchChange((values: FormValues) => {
    // A time that has passed is refused, so one that was left alone is not sent.
    const isChanged = (name: "startAt" | "deadline"): boolean =>
      values.checked(name) && values.raw(name) !== localTime(opened[name]);
    return api.batches.updateBatch(batch.id, {
      name: values.raw("name"),
      ...readBounds(values),
      ...(isChanged("startAt") && { startAt: readTime(values, "startAt") ?? opened.createdAt }),
      ...(isChanged("deadline") && { deadline: readTime(values, "deadline") ?? null }),
    });
  });
  return (
    <Dialog
      title="Edit the batch"
      lead="Tasks that a limit has stopped go on once it is raised."
      onClose={onClose}
    >
      <Form
        request={save}
        onSubmit={(values) => save.mutate(values, { onSuccess: onClose })}
        actions={<Button onClick={onClose}>Cancel</Button>}
        confirm="Save"
      >
        <Input name="name" label="Name" required defaultValue={opened.name} />
        <TimeFields batch={opened} />
        <BoundFields saved={opened} />
      </Form>
    </Dialog>
  );
}
