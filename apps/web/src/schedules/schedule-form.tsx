import {
  CATCH_UP_MINUTES,
  DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  DEFAULT_TASK_LIMITS,
  type RepoSettings,
  type Schedule,
} from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { BoundFields, readBounds } from "../batches/bound-fields.tsx";
import { toDrafts, toRequests } from "../batches/drafts.ts";
import { TaskEditor } from "../batches/task-editor.tsx";
import type { Means } from "../batches/teams.tsx";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { SettingsFields, saveSettings } from "../policy/settings-fields.tsx";
import { LimitFields, ModeField, ModelField, PriorityField, readOptions } from "../tasks/option-fields.tsx";
import { Button } from "../ui/button.tsx";
import { Input } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields } from "../ui/form.tsx";
import { Section } from "../ui/section.tsx";
import { TimingFields } from "./timing-fields.tsx";

interface ScheduleFormProps {
  means: Means;
  saved?: Schedule;
  onDone(): void;
}

export function ScheduleForm({ means, saved, onDone }: ScheduleFormProps): ReactNode {
  const queryClient = useQueryClient();
  const once = useIdempotency();
  const [drafts, setDrafts] = useState(() =>
    toDrafts(saved?.tasks ?? [{ repoId: means.repos[0]?.id ?? "" }]),
  );

  function send(values: FormValues, settings: RepoSettings | undefined): Promise<Schedule> {
    const fields = {
      ...{ ...readOptions(values), ...readBounds(values), settings },
      ...{ name: values.raw("name"), cron: values.raw("cron"), timeZone: values.raw("timeZone") },
      tasks: toRequests(drafts).map(({ prompt = "", ...task }) => ({ ...task, prompt })),
      deadlineMinutes: values.number("deadlineMinutes") ?? null,
    };
    if (saved) return api.batches.updateSchedule(saved.id, fields);
    return api.batches.createSchedule({ ...fields, teamId: means.teamId }, once(fields));
  }
  const save = useMutation({
    mutationFn: (values: FormValues) =>
      saveSettings(
        values,
        async () => saved?.settings,
        (settings) => send(values, settings),
      ),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["schedules"] }),
  });
  const actions = (
    <>
      <Button onClick={onDone}>Cancel</Button>
      <Button type="submit" variant="primary" busy={save.isPending} disabled={drafts.length === 0}>
        Save schedule
      </Button>
    </>
  );
  const options = {
    mode: saved?.mode ?? "acceptEdits",
    model: saved?.model ?? "",
    limits: { ...DEFAULT_TASK_LIMITS, ...saved?.limits },
    approvalTimeoutMinutes: saved?.approvalTimeoutMinutes ?? DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  };
  return (
    <Form request={save} onSubmit={(values) => save.mutate(values, { onSuccess: onDone })} actions={actions}>
      <Section
        title="When"
        lead={`A run is skipped while the one before is still going. After an outage only the latest is made, if it is under ${CATCH_UP_MINUTES} minutes late.`}
      >
        <Input
          name="name"
          label="Name"
          required
          defaultValue={saved?.name}
          placeholder="Nightly dependency updates"
        />
        <TimingFields saved={saved} />
      </Section>
      <Section title="What" lead="Each run makes a batch of these tasks, with a budget of its own.">
        <TaskEditor means={means} drafts={drafts} onChange={setDrafts} />
        <BoundFields saved={saved} />
        <FieldRow>
          <ModelField models={means.models} current={saved?.model} />
          <PriorityField current={saved?.priority} />
        </FieldRow>
        <MoreFields
          title="Deadline, and limits of each task"
          fields={["deadlineMinutes", "limits", "approvalTimeoutMinutes"]}
        >
          <Input
            name="deadlineMinutes"
            label="Deadline, in minutes after the start"
            type="number"
            min={1}
            placeholder="None"
            defaultValue={saved?.deadlineMinutes ?? ""}
          />
          <LimitFields options={options} />
        </MoreFields>
      </Section>
      <Section
        title="Standing permissions"
        lead="What its tasks may do while nobody is there to ask. They run in your name, and the schedule stops if you can no longer make tasks in this team."
      >
        <ModeField initial={options.mode} />
        <MoreFields title="Rules and hosts" fields={["settings"]} wantsOpen>
          <SettingsFields layer="task" saved={saved?.settings} />
        </MoreFields>
      </Section>
    </Form>
  );
}
