import type { Repo, SavedModel } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { useRouter, useSearchParams } from "next/navigation";
import { type ReactNode, useId, useState } from "react";
import { api } from "../lib/api.ts";
import { useDraft } from "../lib/draft.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { useRepoAccess } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Input, Select, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields, submitOnModEnter } from "../ui/form.tsx";
import { LimitFields, ModeField, ModelField, readOptions } from "./option-fields.tsx";

function BaseBranchField({ repoId }: { repoId?: string }): ReactNode {
  const listId = useId();
  const access = useRepoAccess(repoId).data;
  const known = access?.ok ? access : undefined;
  return (
    <div>
      <Input
        code
        name="baseBranch"
        label="Base branch"
        hint="The repo's default branch if blank."
        list={listId}
        placeholder={known?.defaultBranch ?? ""}
      />
      <datalist id={listId}>
        {known?.branches.map((branch) => (
          <option key={branch} value={branch} />
        ))}
      </datalist>
    </div>
  );
}

export function TaskForm({ repos, models }: { repos: Repo[]; models: SavedModel[] }): ReactNode {
  const router = useRouter();
  const [chosenId, setChosenId] = useState(useSearchParams().get("repo"));
  const repoId = (repos.find(({ id }) => id === chosenId) ?? repos[0])?.id;
  const draft = useDraft("new-task");
  const once = useIdempotency();
  const create = useMutation({
    mutationFn(values: FormValues) {
      const request = {
        ...readOptions(values),
        repoId: values.raw("repoId"),
        prompt: draft.text,
        baseBranch: values.text("baseBranch"),
      };
      return api.createTask(request, once(request));
    },
    onSuccess(task) {
      draft.setText("");
      router.push(`/tasks/${task.id}`);
    },
  });
  const busy = create.isPending || create.isSuccess;
  return (
    <Form
      request={create}
      onSubmit={create.mutate}
      actions={
        <Button type="submit" variant="primary" busy={busy}>
          Start task
        </Button>
      }
    >
      <TextArea
        name="prompt"
        label="What should the agent do?"
        placeholder="Say what is wrong or wanted, and how to tell that it is done."
        rows={6}
        required
        autoFocus
        value={draft.text}
        onChange={(event) => draft.setText(event.target.value)}
        onKeyDown={submitOnModEnter}
      />
      <FieldRow>
        <Select
          name="repoId"
          label="Repo"
          value={repoId}
          onChange={(event) => setChosenId(event.target.value)}
        >
          {repos.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </Select>
        <ModelField models={models} />
      </FieldRow>
      <ModeField />
      <MoreFields title="Base branch and limits" fields={["baseBranch", "limits", "approvalTimeoutMinutes"]}>
        <BaseBranchField key={repoId} repoId={repoId} />
        <LimitFields />
      </MoreFields>
    </Form>
  );
}
