import { BATCH_LIMITS, type Batch, type UpdateBatchRequest } from "@nightjar/protocol";
import type { ReactNode } from "react";
import type { FormValues } from "../lib/form-values.ts";
import { Input } from "../ui/fields.tsx";

type Bounds = Pick<UpdateBatchRequest, "maxUsd" | "maxToReview" | "maxRunning">;

const COUNT = { type: "number", min: 1, max: BATCH_LIMITS.tasks };

/** As a `datetime-local` field holds it: in the browser's zone, to the minute. */
export function localTime(time: string | null | undefined): string {
  return time ? new Date(time).toLocaleString("sv").slice(0, 16).replace(" ", "T") : "";
}

export function readTime(values: FormValues, name: string): string | undefined {
  const text = values.text(name);
  return text && new Date(text).toISOString();
}

export function TimeFields({ batch }: { batch?: Batch }): ReactNode {
  const field = { type: "datetime-local", max: "9999-12-31T00:00" };
  return (
    <div className="grid gap-4 sm:auto-cols-fr sm:grid-flow-col">
      {(!batch || batch.status === "scheduled") && (
        <Input
          {...field}
          name="startAt"
          label="Start"
          hint="In your time zone. Blank is at once."
          defaultValue={localTime(batch?.startAt)}
        />
      )}
      <Input
        {...field}
        name="deadline"
        label="Deadline"
        hint="Tasks pause then, with their work kept. Blank is none."
        defaultValue={localTime(batch?.deadline)}
      />
    </div>
  );
}

export function BoundFields({ saved }: { saved?: Bounds }): ReactNode {
  return (
    <div className="grid gap-4 sm:grid-cols-3">
      <Input
        name="maxUsd"
        label="Budget, in US dollars"
        hint="For all tasks together."
        placeholder="None"
        type="number"
        min={0}
        step="any"
        defaultValue={saved?.maxUsd ?? ""}
      />
      <Input
        {...COUNT}
        name="maxToReview"
        label="Pull requests to review"
        hint="At most this many are open at once."
        placeholder="No cap"
        defaultValue={saved?.maxToReview ?? ""}
      />
      <Input
        {...COUNT}
        name="maxRunning"
        label="Tasks at once"
        hint="Blank is as workers have room."
        placeholder="No cap"
        defaultValue={saved?.maxRunning ?? ""}
      />
    </div>
  );
}

export function readBounds(values: FormValues): Bounds {
  return {
    maxUsd: values.number("maxUsd") ?? null,
    maxToReview: values.number("maxToReview") ?? null,
    maxRunning: values.number("maxRunning") ?? null,
  };
}
