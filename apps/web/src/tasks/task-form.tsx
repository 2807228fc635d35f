import type { Repo, SavedModel } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { useRouter, useSearchParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useDraft } from "../lib/draft.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { saveSettings } from "../policy/settings-fields.tsx";
import { RepoOptions } from "../repos/repo-options.tsx";
import { Button } from "../ui/button.tsx";
import { Select, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields, submitOnModEnter } from "../ui/form.tsx";
import { BaseBranchField } from "./base-branch-field.tsx";
import { LimitFields, ModeField, ModelField, readOptions, TaskRuleFields } from "./option-fields.tsx";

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
      return saveSettings(
        values,
        async () => ({}),
        (settings) => api.createTask({ ...request, settings }, once({ ...request, settings })),
      );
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
          <RepoOptions repos={repos} />
        </Select>
        <ModelField models={models} />
      </FieldRow>
      <ModeField />
      <MoreFields title="Base branch and limits" fields={["baseBranch", "limits", "approvalTimeoutMinutes"]}>
        <BaseBranchField key={repoId} repoId={repoId} />
        <LimitFields />
      </MoreFields>
      <TaskRuleFields />
    </Form>
  );
}
