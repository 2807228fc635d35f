import { type Named, SEARCH_CHARS } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { ListFilter } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useMe, useRepos } from "../lib/queries.ts";
import { repoLabel } from "../repos/twins.ts";
import { Button } from "../ui/button.tsx";
import { Input, Select } from "../ui/fields.tsx";
import type { Days, TaskFilters } from "./url-state.ts";
import { useTyping } from "./use-typing.ts";

export interface FieldsProps<Values> {
  values: Values;
  onChange(changes: Partial<Values>): void;
}

interface FieldProps {
  label: string;
  value: string | null;
  onChange(value: string | null): void;
}

export function SearchField(props: FieldProps): ReactNode {
  const [text, setText] = useTyping(props.value, props.onChange);
  return (
    <div className="min-w-32 flex-1">
      <Input
        hideLabel
        type="search"
        name="q"
        label={props.label}
        placeholder={props.label}
        maxLength={SEARCH_CHARS}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </div>
  );
}

function DayField({ label, value, onChange }: FieldProps): ReactNode {
  // A year passes through 0002, 0020 and 0202 as it is typed.
  const [partial, setPartial] = useState<string>();
  return (
    <Input
      type="date"
      name={label}
      label={label}
      max="2999-12-31"
      value={partial ?? value ?? ""}
      onBlur={() => setPartial(undefined)}
      onChange={({ target }) => {
        const isWhole = /^(2\d{3}-|$)/.test(target.value);
        setPartial(isWhole ? undefined : target.value);
        if (isWhole) onChange(target.value || null);
      }}
    />
  );
}

export function DayFields({ values, onChange }: FieldsProps<Days>): ReactNode {
  return (
    <>
      <DayField label="From" value={values.from} onChange={(from) => onChange({ from })} />
      <DayField label="To" value={values.to} onChange={(to) => onChange({ to })} />
    </>
  );
}

/** A link can name what is no longer on offer, such as a deleted repo. */
export function FilterField({
  label,
  value,
  onChange,
  options = [],
}: FieldProps & { options?: Named[] }): ReactNode {
  const isUnlisted = value !== null && !options.some(({ id }) => id === value);
  return (
    <Select
      name={label}
      label={label}
      value={value ?? ""}
      onChange={({ target }) => onChange(target.value || null)}
    >
      <option value="">Any</option>
      {isUnlisted && <option>{value}</option>}
      {options.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </Select>
  );
}

export function PlaceFields({
  values,
  onChange,
}: FieldsProps<Pick<TaskFilters, "teamId" | "repoId">>): ReactNode {
  const teams = useMe().data?.teams;
  const repos = useRepos().data ?? [];
  const offered = repos
    .filter(({ id, teamId }) => !values.teamId || teamId === values.teamId || id === values.repoId)
    .map((repo) => ({ id: repo.id, name: repoLabel(repo, repos) }))
    .sort((a, b) => a.name.localeCompare(b.name));
  return (
    <>
      <FilterField
        label="Team"
        options={teams}
        value={values.teamId}
        onChange={(teamId) => onChange({ teamId })}
      />
      <FilterField
        label="Repo"
        options={offered}
        value={values.repoId}
        onChange={(repoId) => onChange({ repoId })}
      />
    </>
  );
}

export function TaskFilterFields({ values, onChange }: FieldsProps<TaskFilters>): ReactNode {
  const { data } = useQuery({ queryKey: ["taskFilters"], queryFn: () => api.insights.taskFilters() });
  const models = data?.models.map((name) => ({ id: name, name }));
  return (
    <>
      <PlaceFields values={values} onChange={onChange} />
      <FilterField
        label="Person"
        options={data?.people}
        value={values.userId}
        onChange={(userId) => onChange({ userId })}
      />
      <FilterField
        label="Model"
        options={models}
        value={values.model}
        onChange={(model) => onChange({ model })}
      />
      <FilterField
        label="Batch"
        options={data?.batches}
        value={values.batchId}
        onChange={(batchId) => onChange({ batchId })}
      />
    </>
  );
}

interface FilterBarProps {
  /** The controls that always show. */
  first: ReactNode;
  /** Those of the folded fields. */
  values: object;
  onClear(): void;
  children: ReactNode;
}

/** Its fields show from the start if a link has set any. */
export function FilterBar({ first, values, onClear, children }: FilterBarProps): ReactNode {
  const count = Object.values(values).filter((value) => value !== null).length;
  const [isOpen, setOpen] = useState(count > 0);
  return (
    <search className="block space-y-3">
      <div className="flex flex-wrap items-end gap-2">
        {first}
        <Button icon={ListFilter} className="h-9!" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Filters{count > 0 && ` (${count})`}
        </Button>
        {count > 0 && (
          <Button variant="quiet" className="h-9!" onClick={onClear}>
            Clear
          </Button>
        )}
      </div>
      {isOpen && <div className="card grid grid-cols-2 gap-3 p-3 sm:p-4 md:grid-cols-4">{children}</div>}
    </search>
  );
}
