import type { Schedule } from "@nightjar/protocol";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useDeferredValue, useState } from "react";
import { api } from "../lib/api.ts";
import { errorBeyondFields } from "../lib/field-errors.ts";
import { Button } from "../ui/button.tsx";
import { Input } from "../ui/fields.tsx";
import { FieldRow } from "../ui/form.tsx";
import { ownZone, ZoneInput } from "../ui/zone-fields.tsx";

const PRESETS = {
  "Every night": "0 2 * * *",
  "Weekday evenings": "0 19 * * 1-5",
  Mondays: "0 5 * * 1",
  Monthly: "0 3 1 * *",
};

/** In the schedule's zone, which may not be the reader's. */
export function formatRun(time: string, timeZone: string): string {
  const isThisYear = new Date(time).getFullYear() === new Date().getFullYear();
  return new Date(time).toLocaleString(undefined, {
    ...{ timeZone, weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit" },
    year: isThisYear ? undefined : "numeric",
  });
}

function NextRuns({ cron, timeZone }: { cron: string; timeZone: string }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["timing", cron, timeZone],
    queryFn: async () => ({ timeZone, ...(await api.batches.previewSchedule({ cron, timeZone })) }),
    placeholderData: keepPreviousData,
  });
  return (
    <div role="status" aria-label="Next runs" className="min-h-22 rounded-lg bg-sunken px-3 py-2.5">
      {error && <p className="wrap-anywhere text-muted">{errorBeyondFields(error, [])}</p>}
      {data && !error && (
        <>
          <p className="wrap-anywhere font-medium">{data.inWords}</p>
          <ol className="mt-1.5 grid gap-x-4 gap-y-0.5 text-muted text-xs tabular-nums sm:grid-cols-3">
            {data.nextRuns.map((run) => (
              <li key={run}>{formatRun(run, data.timeZone)}</li>
            ))}
          </ol>
        </>
      )}
    </div>
  );
}

export function TimingFields({ saved }: { saved?: Schedule }): ReactNode {
  const [cron, setCron] = useState(saved?.cron ?? PRESETS["Every night"]);
  const [timeZone, setTimeZone] = useState(saved?.timeZone ?? ownZone());
  return (
    <>
      <fieldset aria-label="Common timings" className="flex flex-wrap gap-2">
        {Object.entries(PRESETS).map(([label, preset]) => (
          <Button key={label} onClick={() => setCron(preset)}>
            {label}
          </Button>
        ))}
      </fieldset>
      <FieldRow>
        <Input
          name="cron"
          label="Cron expression"
          hint="Minute, hour, day, month, day of the week."
          code
          required
          value={cron}
          onChange={({ target }) => setCron(target.value)}
        />
        <ZoneInput value={timeZone} onChange={({ target }) => setTimeZone(target.value)} />
      </FieldRow>
      <NextRuns cron={useDeferredValue(cron)} timeZone={useDeferredValue(timeZone).trim()} />
    </>
  );
}
