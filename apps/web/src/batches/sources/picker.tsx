import { type ReactNode, useState } from "react";
import { Button } from "../../ui/button.tsx";
import { Choice, Input } from "../../ui/fields.tsx";

interface PickerProps {
  /** In the plural. */
  noun: string;
  options: { value: string; label: string; hint: string }[];
  picked: string[];
  onChange(picked: string[]): void;
  children?: ReactNode;
}

/** Boxes to tick, with a filter. What is ticked stays so while it is filtered out. */
export function Picker({ noun, options, picked, onChange, children }: PickerProps): ReactNode {
  const [filter, setFilter] = useState("");
  const shown = options.filter(({ label, hint }) =>
    `${label} ${hint}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const hasAll = shown.every(({ value }) => picked.includes(value));
  const set = (values: string[], isOn: boolean): void =>
    onChange([...picked.filter((each) => !values.includes(each)), ...(isOn ? values : [])]);
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className="font-medium text-[0.8125rem] first-letter:uppercase">
        {noun} <span className="ml-1 font-normal text-muted">{picked.length} chosen</span>
      </legend>
      <div className="grid grid-cols-[1fr_auto] items-center gap-2">
        <Input
          name="filter"
          label={`Filter the ${noun}`}
          hideLabel
          type="search"
          placeholder="Filter"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
        <Button
          disabled={shown.length === 0}
          onClick={() =>
            set(
              shown.map(({ value }) => value),
              !hasAll,
            )
          }
        >
          {hasAll && shown.length > 0 ? "Choose none" : "Choose all"}
        </Button>
      </div>
      <div className="max-h-80 space-y-3 overflow-y-auto rounded-lg border p-3">
        {shown.map(({ value, label, hint }) => (
          <Choice
            key={value}
            label={label}
            hint={hint}
            checked={picked.includes(value)}
            onChange={({ target }) => set([value], target.checked)}
          />
        ))}
        {shown.length === 0 && (
          <p className="py-4 text-center text-muted">
            {options.length === 0 ? `There are no ${noun}.` : `No ${noun} match.`}
          </p>
        )}
        {children}
      </div>
    </fieldset>
  );
}
