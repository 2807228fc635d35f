"use client";

import { useMutation } from "@tanstack/react-query";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { BudgetWarnings } from "../budgets/budget-warnings.tsx";
import { api } from "../lib/api.ts";
import { type Draft, useDraft } from "../lib/draft.ts";
import type { FormValues } from "../lib/form-values.ts";
import { plural } from "../lib/format.ts";
import { useIdempotency, useOnward } from "../lib/hooks.ts";
import { SettingsFields, saveSettings } from "../policy/settings-fields.tsx";
import { LimitFields, ModeField, ModelField, PriorityField, readOptions } from "../tasks/option-fields.tsx";
import { Button } from "../ui/button.tsx";
import { Choice, Input, Radios } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Section } from "../ui/section.tsx";
import { BoundFields, readBounds, readTime, TimeFields } from "./bound-fields.tsx";
import { type DraftTask, parseDrafts, toRequests, withAdded } from "./drafts.ts";
import { IssueSource, ManyReposSource } from "./sources/picked-sources.tsx";
import { CsvSource, ListSource } from "./sources/text-sources.tsx";
import { TaskEditor } from "./task-editor.tsx";
import { nameIssueErrors } from "./task-errors.ts";
import { InTeam, type Means } from "./teams.tsx";

const SOURCES = {
  list: { label: "Paste a list", hint: "One task a line.", Source: ListSource },
  csv: { label: "Upload a CSV", hint: "One task a row.", Source: CsvSource },
  issues: { label: "Pick issues", hint: "From the forge.", Source: IssueSource },
  repos: { label: "Many repos", hint: "One prompt.", Source: ManyReposSource },
};
const SOURCE_IN_URL = parseAsStringLiteral(Object.keys(SOURCES) as (keyof typeof SOURCES)[]).withDefault(
  "list",
);

interface FormProps {
  means: Means;
  drafts: DraftTask[];
  mode: Draft;
  onChange(drafts: DraftTask[]): void;
}

function BatchForm({ means, drafts, mode, onChange }: FormProps): ReactNode {
  const onward = useOnward();
  const once = useIdempotency();
  const create = useMutation({
    mutationFn: (values: FormValues) =>
      saveSettings(
        values,
        async () => ({}),
        (settings) => {
          const request = {
            ...{ ...readOptions(values), ...readBounds(values), settings },
            name: values.raw("name"),
            teamId: means.teamId,
            tasks: toRequests(drafts),
            startAt: readTime(values, "startAt"),
            deadline: readTime(values, "deadline"),
            rehearse: values.checked("rehearse"),
          };
          return api.batches.createBatch(request, once(request));
        },
      ).catch(nameIssueErrors),
    onSuccess({ id }) {
      onChange([]);
      onward.push(`/batches/${id}`);
    },
  });
  const repoCount = new Set(drafts.map(({ repoId }) => repoId)).size;
  const today = new Date().toLocaleDateString("en", { weekday: "long", month: "short", day: "numeric" });
  const submit = (
    <Button
      type="submit"
      variant="primary"
      busy={create.isPending || create.isSuccess}
      disabled={drafts.length === 0}
    >
      {drafts.length === 0 ? "Queue the tasks" : `Queue ${plural(drafts.length, "task")}`}
    </Button>
  );
  const clear = drafts.length > 1 && (
    <Button variant="quiet" onClick={() => onChange([])}>
      Remove all
    </Button>
  );
  return (
    <Form request={create} onSubmit={create.mutate} actions={submit}>
      <Section
        title="Preview"
        lead={
          drafts.length === 0
            ? "Tasks that you add show here, to be checked and changed."
            : `${plural(drafts.length, "task")} in ${plural(repoCount, "repo")}. Nothing is made until you queue them.`
        }
        action={clear}
      >
        <TaskEditor
          means={means}
          drafts={drafts}
          onChange={(next) => {
            // The errors name tasks by their places.
            if (next.length !== drafts.length) create.reset();
            onChange(next);
          }}
        />
      </Section>
      <Section title="The batch" lead="It finishes the tasks that it has started before it starts more.">
        <Input name="name" label="Name" required defaultValue={today} />
        <TimeFields />
        <BoundFields />
        <BudgetWarnings teamId={means.teamId} />
        <FieldRow>
          <ModelField models={means.models} />
          <PriorityField />
        </FieldRow>
        <ModeField draft={mode} />
        <Choice
          name="rehearse"
          defaultChecked
          label="Rehearse the repos now"
          hint="Tries setup, checks and the push with no model, so that problems show before you leave."
        />
        <MoreFields title="Limits of each task" fields={["limits", "approvalTimeoutMinutes"]}>
          <LimitFields />
        </MoreFields>
        <MoreFields title="Rules for these tasks" fields={["settings"]}>
          <SettingsFields layer="task" />
        </MoreFields>
      </Section>
    </Form>
  );
}

function Composer({ means }: { means: Means }): ReactNode {
  const [source, setSource] = useQueryState("from", SOURCE_IN_URL);
  const [notes, setNotes] = useState<string[]>([]);
  const saved = useDraft(`new-batch.${means.teamId}`);
  const mode = useDraft(`new-batch.${means.teamId}.mode`, { for: saved });
  const drafts = parseDrafts(saved.text);
  const setDrafts = (next: DraftTask[]): void => saved.setText(next.length > 0 ? JSON.stringify(next) : "");
  const { Source } = SOURCES[source];
  return (
    <>
      <div className="card space-y-4 p-4 sm:p-6 [&>fieldset>div]:grid-cols-2 sm:[&>fieldset>div]:grid-cols-4">
        <Radios legend="Add tasks" name="from" options={SOURCES} value={source} onChange={setSource} />
        <Source
          means={means}
          onAdd={(tasks, leftOut = []) => {
            setDrafts(withAdded(drafts, tasks));
            setNotes(leftOut);
          }}
        />
        {notes.length > 0 && <Notice tone="neutral">{notes.join("\n")}</Notice>}
      </div>
      <BatchForm means={means} drafts={drafts} mode={mode} onChange={setDrafts} />
    </>
  );
}

export function NewBatch(): ReactNode {
  return (
    <Page narrow title="New batch" lead="Queue a night's work, with one budget, one deadline and one report.">
      <InTeam>{(means) => <Composer key={means.teamId} means={means} />}</InTeam>
    </Page>
  );
}
