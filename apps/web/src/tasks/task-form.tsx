import type { Repo, RepoSettings } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { toast } from "sonner";
import { CommandCompletion } from "../agent-config/command-completion.tsx";
import { AttachButton, DropTarget, PickedFiles, pasteInto } from "../attachments/picking.tsx";
import { useAttachments } from "../attachments/use-attachments.ts";
import { AttemptModelFields, AttemptsField, readAttemptModels } from "../best-of/attempt-fields.tsx";
import { BudgetWarnings } from "../budgets/budget-warnings.tsx";
import { api } from "../lib/api.ts";
import { useDraft } from "../lib/draft.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency, useOnward } from "../lib/hooks.ts";
import { saveSettings } from "../policy/settings-fields.tsx";
import { RepoOptions } from "../repos/repo-options.tsx";
import { Button } from "../ui/button.tsx";
import { Select, TextArea } from "../ui/fields.tsx";
import { Form, MoreFields, submitOnModEnter } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { BaseBranchField } from "./base-branch-field.tsx";
import {
  LimitFields,
  ModeField,
  ModelField,
  PriorityField,
  readOptions,
  TaskRuleFields,
} from "./option-fields.tsx";
import { useTeamModels } from "./team-models.ts";

export function TaskForm({ repos }: { repos: Repo[] }): ReactNode {
  const onward = useOnward();
  const draft = useDraft("new-task");
  const mode = useDraft("new-task.mode", { for: draft });
  const keptRepo = useDraft("new-task.repo", { for: draft });
  const [chosenId, setChosenId] = useState(useSearchParams().get("repo") ?? keptRepo.text);
  const { id: repoId, teamId } = repos.find(({ id }) => id === chosenId) ?? repos[0] ?? {};
  useEffect(() => {
    if (repoId && repoId !== keptRepo.text) keptRepo.setText(repoId);
  }, [repoId, keptRepo]);
  const modelQuery = useTeamModels(teamId);
  const models = modelQuery.data ?? [];
  const [attempts, setAttempts] = useState(1);
  const attachments = useAttachments("new-task");
  const once = useIdempotency();
  const create = useMutation({
    mutationFn({ values, fileIds }: { values: FormValues; fileIds?: string[] }) {
      const request = {
        ...readOptions(values),
        repoId: values.raw("repoId"),
        prompt: draft.text,
        attachments: fileIds,
        baseBranch: values.text("baseBranch"),
      };
      async function start(settings?: RepoSettings): Promise<string> {
        const task = { ...request, settings };
        if (attempts === 1) return `/tasks/${(await api.createTask(task, once(task))).id}`;
        const bestOf = { ...task, attempts, model: undefined, models: readAttemptModels(values, attempts) };
        return `/best-of/${(await api.createBestOf(bestOf, once(bestOf))).id}`;
      }
      return saveSettings(values, async () => ({}), start);
    },
    onSuccess(path, { fileIds }) {
      draft.setText("");
      for (const { name } of attachments.clear(fileIds))
        toast(`${name} was picked too late to go with the task. It is kept in the form for a new one.`);
      onward.push(path);
    },
  });
  const busy = create.isPending || create.isSuccess;
  return (
    <Form
      request={create}
      onSubmit={(values) => attachments.isReady && create.mutate({ values, fileIds: attachments.ids })}
      actions={
        <Button
          type="submit"
          variant="primary"
          busy={busy}
          disabled={modelQuery.isPending || !attachments.isReady}
        >
          {attempts === 1 ? "Start task" : `Start ${attempts} attempts`}
        </Button>
      }
    >
      <CommandCompletion repoId={repoId} text={draft.text} onChange={draft.setText}>
        <TextArea
          name="prompt"
          label="What should the agent do?"
          placeholder="Say what is wrong or wanted, and how to tell that it is done."
          rows={6}
          required
          autoFocus
          value={draft.text}
          // What was typed during the request would be cleared with what was sent.
          readOnly={busy}
          onChange={(event) => draft.setText(event.target.value)}
          onPaste={pasteInto(attachments)}
          onKeyDown={submitOnModEnter}
        />
      </CommandCompletion>
      <DropTarget attachments={attachments} />
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <AttachButton attachments={attachments} label="Attach files" />
        <span className="text-muted text-xs pointer-coarse:hidden">
          Or paste or drop screenshots, logs and documents.
        </span>
      </div>
      <PickedFiles attachments={attachments} />
      <div className="grid gap-4 grid-cols-2 max-sm:*:nth-[-n+2]:col-span-2 sm:grid-cols-[minmax(0,5fr)_minmax(0,7fr)_minmax(0,3.5fr)_minmax(0,3.5fr)]">
        <Select
          name="repoId"
          label="Repo"
          value={repoId}
          onChange={(event) => setChosenId(event.target.value)}
        >
          <RepoOptions repos={repos} />
        </Select>
        <ModelField key={modelQuery.data && teamId} models={models} />
        <AttemptsField value={attempts} onChange={setAttempts} />
        <PriorityField />
      </div>
      {modelQuery.data?.length === 0 && (
        <Notice tone="warn">
          This repo's team may use no model yet. An admin can allow one on the Models page.
        </Notice>
      )}
      <BudgetWarnings teamId={teamId} />
      {attempts > 1 && <AttemptModelFields attempts={attempts} models={models} />}
      <ModeField draft={mode} />
      <MoreFields title="Base branch and limits" fields={["baseBranch", "limits", "approvalTimeoutMinutes"]}>
        <BaseBranchField key={repoId} repoId={repoId} />
        <LimitFields />
      </MoreFields>
      <TaskRuleFields />
    </Form>
  );
}
