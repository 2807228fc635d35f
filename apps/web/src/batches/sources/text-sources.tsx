import { BATCH_LIMITS, CSV_TOO_LARGE, type Repo } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useRef } from "react";
import { api } from "../../lib/api.ts";
import { useDraft } from "../../lib/draft.ts";
import { FieldsError, fieldErrors } from "../../lib/field-errors.ts";
import type { FormValues } from "../../lib/form-values.ts";
import { RepoOptions } from "../../repos/repo-options.tsx";
import { Button } from "../../ui/button.tsx";
import { Input, Select, TextArea } from "../../ui/fields.tsx";
import { Form, submitOnModEnter } from "../../ui/form.tsx";
import type { SourceProps } from "./source.ts";

const FILE_INPUT =
  "block w-full rounded-lg border border-edge border-dashed p-4 text-muted file:mr-3 file:h-8 file:cursor-pointer file:rounded-lg file:border file:border-edge file:bg-surface file:px-3 file:font-medium file:text-ink aria-invalid:border-bad";

function FallbackRepo({ repos, hint }: { repos: Repo[]; hint: string }): ReactNode {
  return (
    <Select name="repoId" label="Repo" hint={hint}>
      <RepoOptions repos={repos} />
    </Select>
  );
}

export function AddButton({ busy, disabled }: { busy?: boolean; disabled?: boolean }): ReactNode {
  return (
    <Button type="submit" busy={busy} disabled={disabled}>
      Add to the preview
    </Button>
  );
}

export function ListSource({ means: { teamId, repos }, onAdd }: SourceProps): ReactNode {
  const draft = useDraft("new-batch.list");
  const read = useMutation({
    mutationFn: (values: FormValues) =>
      api.batches.previewBatch({ teamId, repoId: values.raw("repoId"), list: draft.text }),
    onSuccess({ tasks, notes }) {
      onAdd(tasks, notes);
      draft.setText("");
    },
  });
  return (
    <Form request={read} onSubmit={read.mutate} actions={<AddButton busy={read.isPending} />}>
      <TextArea
        name="list"
        label="One task a line"
        hint="Bullets and numbers are taken off. An indented line belongs to the task above."
        placeholder={`Fix the rounding of cart totals\n${repos.at(-1)?.name}: Add a health check`}
        rows={6}
        required
        value={draft.text}
        readOnly={read.isPending}
        onChange={({ target }) => draft.setText(target.value)}
        onKeyDown={submitOnModEnter}
      />
      <FallbackRepo repos={repos} hint="For lines that do not begin with a repo's name and a colon." />
    </Form>
  );
}

async function base64Of(file: File): Promise<string> {
  if (file.size > BATCH_LIMITS.csvBytes) throw new FieldsError([{ field: "csv", message: CSV_TOO_LARGE }]);
  return btoa(
    Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""),
  );
}

/** One fault to a line. */
function listFaults(error: Error): never {
  const faults = fieldErrors(error).map(
    ({ message }) => `${message.startsWith("row ") ? `R${message.slice(1)}` : `The file ${message}`}.`,
  );
  throw faults.length > 0 ? new Error(faults.join("\n")) : error;
}

export function CsvSource({ means: { teamId, repos }, onAdd }: SourceProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const read = useMutation({
    mutationFn: ({ file, repoId }: { file: File; repoId: string }) =>
      base64Of(file)
        .then((csv) => api.batches.previewBatch({ teamId, repoId, csv }))
        .catch(listFaults),
    onSuccess: ({ tasks, notes }) => onAdd(tasks, notes),
    // A browser does not read a chosen file again once it has been saved anew.
    onSettled() {
      if (input.current) input.current.value = "";
    },
  });
  function submit(values: FormValues): void {
    const file = input.current?.files?.[0];
    if (file) read.mutate({ file, repoId: values.raw("repoId") });
  }
  return (
    <Form
      request={read}
      onSubmit={submit}
      errorTitle={`Nothing was added from ${read.variables?.file.name}. Mend it, and choose it again.`}
      actions={<AddButton busy={read.isPending} />}
    >
      <Input
        ref={input}
        name="csv"
        label="CSV file"
        hint="It needs a column named prompt. It may also have repo, id, after, issue, base branch, model and max usd."
        type="file"
        accept=".csv,.tsv,.txt,text/csv"
        required
        className={FILE_INPUT}
      />
      <FallbackRepo repos={repos} hint="For rows that name none." />
    </Form>
  );
}
