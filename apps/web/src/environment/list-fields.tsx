import { Plus, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
import { Button } from "../ui/button.tsx";
import { Input, TextArea } from "../ui/fields.tsx";
import type { VariableRow } from "./draft.ts";

export interface Editing<Value> {
  value: Value;
  onChange(value: Value): void;
}

interface RowsProps<Item> extends Editing<Item[]> {
  /** What one row is, such as "check". */
  noun: string;
  legend?: string;
  hint: ReactNode;
  /** What can be added, by the label of its button. */
  offers: Record<string, Item>;
  children(row: Editing<Item>, index: number): ReactNode;
}

/** A list whose rows are added and removed. The keyboard's focus follows. */
export function Rows<Item>({
  noun,
  legend,
  hint,
  offers,
  value,
  onChange,
  children,
}: RowsProps<Item>): ReactNode {
  const box = useRef<HTMLFieldSetElement>(null);
  function change(items: Item[], focus: string): void {
    flushSync(() => onChange(items));
    box.current?.querySelector<HTMLElement>(focus)?.focus();
  }
  return (
    <fieldset ref={box} className="min-w-0 space-y-2">
      {legend && <legend className="mb-1.5 font-medium text-[0.8125rem]">{legend}</legend>}
      <ul className="space-y-2 empty:hidden">
        {value.map((item, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a row holds no state, and its text is being edited
          <li key={index} className="flex items-start gap-1">
            <div className="min-w-0 flex-1">
              {children({ value: item, onChange: (next) => onChange(value.with(index, next)) }, index)}
            </div>
            <Button
              variant="quiet"
              icon={X}
              aria-label={`Remove ${noun} ${index + 1}`}
              className="mt-0.5"
              onClick={() => change(value.toSpliced(index, 1), ":scope > div > button")}
            />
          </li>
        ))}
      </ul>
      <p className="text-muted text-xs">{hint}</p>
      <div className="flex flex-wrap gap-2">
        {Object.entries(offers).map(([label, item]) => (
          <Button
            key={label}
            icon={Plus}
            onClick={() =>
              change([...value, item], ":scope > ul > li:last-child :is(summary, input, textarea)")
            }
          >
            {label}
          </Button>
        ))}
      </div>
    </fieldset>
  );
}

/** The props of a text field that edits one part of an object. */
export function textOf<Key extends string, Value extends Record<Key, string>>(
  { value, onChange }: Editing<Value>,
  key: Key,
): { value: string; onChange(event: { target: { value: string } }): void } {
  return { value: value[key], onChange: ({ target }) => onChange({ ...value, [key]: target.value }) };
}

export function partOf<Value, Key extends keyof Value>(
  { value, onChange }: Editing<Value>,
  key: Key,
): Editing<Value[Key]> {
  return { value: value[key], onChange: (part) => onChange({ ...value, [key]: part }) };
}

type VariableRowsProps = Editing<VariableRow[]> & { field: string; legend?: string; hint: ReactNode };

export function VariableRows({ field, ...rows }: VariableRowsProps): ReactNode {
  return (
    <Rows noun="variable" offers={{ "Add a variable": { name: "", value: "" } }} {...rows}>
      {(row, index) => (
        <div className="grid gap-x-2 gap-y-1 sm:grid-cols-[2fr_3fr]">
          <Input
            code
            hideLabel
            name={`${field}.${row.value.name.trim()}`}
            label={`Name of variable ${index + 1}`}
            placeholder="NAME"
            {...textOf(row, "name")}
          />
          <TextArea
            code
            hideLabel
            grows
            name="variableValue"
            label={`Value of variable ${index + 1}`}
            placeholder="value"
            {...textOf(row, "value")}
          />
        </div>
      )}
    </Rows>
  );
}
