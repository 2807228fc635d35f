import { INPUT_LIMITS, type SavedModel } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { range } from "remeda";
import type { Editing } from "../environment/list-fields.tsx";
import type { FormValues } from "../lib/form-values.ts";
import { ModelOptions } from "../tasks/option-fields.tsx";
import { Select } from "../ui/fields.tsx";
import { FieldRow } from "../ui/form.tsx";

export function AttemptsField({ value, onChange }: Editing<number>): ReactNode {
  return (
    <Select
      name="attempts"
      label="Attempts"
      value={value}
      onChange={({ target }) => onChange(Number(target.value))}
    >
      {range(1, INPUT_LIMITS.attempts + 1).map((count) => (
        <option key={count} value={count}>
          {count === 1 ? "One" : `Best of ${count}`}
        </option>
      ))}
    </Select>
  );
}

/** The first attempt has the model that the form names anyway. */
export function AttemptModelFields({
  attempts,
  models,
}: {
  attempts: number;
  models: SavedModel[];
}): ReactNode {
  return (
    <div className="space-y-3 rounded-lg border bg-sunken/50 p-3">
      <p className="text-muted text-xs">
        Each attempt is a task of its own, with its own limits and cost. You compare their proofs, and only
        the one that you choose is pushed.
      </p>
      {models.length > 1 && (
        <FieldRow>
          {range(1, attempts).map((index) => (
            <Select key={index} name={`models.${index}`} label={`Model of attempt ${index + 1}`}>
              <option value="">The same model as the first</option>
              <ModelOptions models={models} />
            </Select>
          ))}
        </FieldRow>
      )}
    </div>
  );
}

export function readAttemptModels(values: FormValues, attempts: number): string[] {
  return range(0, attempts).map((index) => values.text(`models.${index}`) ?? values.raw("model"));
}
