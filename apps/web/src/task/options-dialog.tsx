import type { Task } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { saveSettings } from "../policy/settings-fields.tsx";
import {
  LimitFields,
  ModeField,
  ModelField,
  PriorityField,
  readOptions,
  TaskRuleFields,
} from "../tasks/option-fields.tsx";
import { useTeamModels } from "../tasks/team-models.ts";
import { Dialog } from "../ui/dialog.tsx";
import { FieldRow, Form } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";

export function OptionsDialog({ task, onClose }: { task: Task; onClose(): void }): ReactNode {
  const save = useMutation({
    mutationFn(values: FormValues) {
      const { model, mode, ...options } = readOptions(values);
      // The task's own model may have been deleted, or its mode switched off, and naming either would be refused.
      const changes = {
        ...options,
        ...(model !== task.model && { model }),
        ...(mode !== task.mode && { mode }),
      };
      return saveSettings(
        values,
        async () => task.settings,
        (settings) => api.updateTask(task.id, { ...changes, settings }),
      );
    },
    onSuccess: onClose,
  });
  return (
    <Dialog title="Mode, model and limits" lead="Changes apply from the next step." onClose={onClose}>
      <Loaded query={useTeamModels(task.teamId)}>
        {(models) => (
          <Form request={save} onSubmit={save.mutate} confirm="Save changes">
            <ModeField initial={task.mode} />
            <FieldRow>
              <ModelField models={models} current={task.model} />
              <PriorityField current={task.priority} />
            </FieldRow>
            <LimitFields options={task} />
            <TaskRuleFields saved={task.settings} />
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
