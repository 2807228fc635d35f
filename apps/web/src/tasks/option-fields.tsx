import {
  DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  DEFAULT_TASK_LIMITS,
  type Mode,
  type Priority,
  type RepoSettings,
  type SavedModel,
  type TaskOptions,
  type UpdateTaskRequest,
} from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import type { Draft } from "../lib/draft.ts";
import type { FormValues } from "../lib/form-values.ts";
import { usePolicy } from "../lib/queries.ts";
import { SettingsFields } from "../policy/settings-fields.tsx";
import { Input, Radios, Select } from "../ui/fields.tsx";
import { FieldRow, MoreFields } from "../ui/form.tsx";
import { MODES } from "./modes.ts";

/** The modes that can be chosen. The one that a task has stays among them. */
export function useModes(current?: Mode): Mode[] {
  const mayBypass = usePolicy().data?.allowBypass || current === "bypassPermissions";
  return (Object.keys(MODES) as Mode[]).filter((mode) => mayBypass || mode !== "bypassPermissions");
}

export function ModeOptions({ modes }: { modes: Mode[] }): ReactNode {
  return modes.map((mode) => (
    <option key={mode} value={mode}>
      {MODES[mode].label}
    </option>
  ));
}

interface ModeProps {
  initial?: Mode;
  /** For a form whose text is kept, which must not come back in a laxer mode. */
  draft?: Draft;
}

export function ModeField({ initial = "acceptEdits", draft }: ModeProps): ReactNode {
  const modes = useModes(initial);
  const [chosen, setChosen] = useState(draft?.text);
  return (
    <Radios
      legend="Mode"
      name="mode"
      options={MODES}
      values={modes}
      value={modes.find((mode) => mode === chosen) ?? initial}
      onChange={(mode) => {
        setChosen(mode);
        draft?.setText(mode);
      }}
    />
  );
}

interface ModelsProps {
  models: SavedModel[];
  current?: string;
}

export function ModelOptions({ models, current }: ModelsProps): ReactNode {
  const saved = models.map(({ name }) => name);
  const names = current === undefined || saved.includes(current) ? saved : [current, ...saved];
  return names.map((name) => (
    <option key={name} value={name}>
      {saved.includes(name) ? name : `${name} (deleted)`}
    </option>
  ));
}

export function ModelField({ models, current }: ModelsProps): ReactNode {
  return (
    <Select
      name="model"
      label="Model"
      defaultValue={current ?? models.find(({ isDefault }) => isDefault)?.name}
    >
      <ModelOptions models={models} current={current} />
    </Select>
  );
}

export function PriorityField({ current = "normal" }: { current?: Priority }): ReactNode {
  return (
    <Select name="priority" label="Priority" defaultValue={current}>
      <option value="high">High</option>
      <option value="normal">Normal</option>
      <option value="low">Low</option>
    </Select>
  );
}

export function TaskRuleFields({ saved }: { saved?: RepoSettings }): ReactNode {
  return (
    <MoreFields title="Rules for this task" fields={["settings"]}>
      <p className="text-muted text-xs">
        They add to the server's and the repo's rules, and lift none of their denies.
      </p>
      <SettingsFields layer="task" saved={saved} />
    </MoreFields>
  );
}

export function LimitFields({ options }: { options?: TaskOptions }): ReactNode {
  const limits = options?.limits ?? DEFAULT_TASK_LIMITS;
  const amount = { type: "number", min: 0, step: "any" };
  return (
    <FieldRow>
      <Input
        name="limits.maxSteps"
        label="Step limit"
        hint="A step is one model reply and its tool calls."
        type="number"
        min={1}
        required
        defaultValue={limits.maxSteps}
      />
      <Input
        name="limits.maxMinutes"
        label="Time limit, in minutes"
        hint="Waiting does not count."
        {...amount}
        required
        defaultValue={limits.maxMinutes}
      />
      <Input
        name="limits.maxUsd"
        label="Spend limit, in US dollars"
        hint="It needs a model with prices."
        placeholder="None"
        {...amount}
        defaultValue={limits.maxUsd ?? ""}
      />
      <Input
        name="approvalTimeoutMinutes"
        label="Approval deadline, in minutes"
        hint="After it, a request is refused and the agent goes on."
        {...amount}
        required
        defaultValue={options?.approvalTimeoutMinutes ?? DEFAULT_APPROVAL_TIMEOUT_MINUTES}
      />
    </FieldRow>
  );
}

export function readOptions(values: FormValues): UpdateTaskRequest {
  return {
    mode: values.text("mode") as Mode | undefined,
    model: values.text("model"),
    priority: values.text("priority") as Priority | undefined,
    limits: {
      maxSteps: values.number("limits.maxSteps"),
      maxMinutes: values.number("limits.maxMinutes"),
      maxUsd: values.number("limits.maxUsd") ?? null,
    },
    approvalTimeoutMinutes: values.number("approvalTimeoutMinutes"),
  };
}
