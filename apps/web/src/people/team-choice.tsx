import { type ReactNode, useState } from "react";
import type { FormValues } from "../lib/form-values.ts";
import { Choice, Radios } from "../ui/fields.tsx";
import { useOwnTeams } from "./queries.ts";

const REACHES = {
  all: { label: "All teams", hint: "Later ones too" },
  some: { label: "Chosen teams", hint: "Only those that you tick" },
};

/** Null is every team. */
export function readTeamIds(values: FormValues): string[] | null {
  return values.raw("reach") === "some" ? values.all("teamIds") : null;
}

export function TeamChoice({ saved = null }: { saved?: string[] | null }): ReactNode {
  const teams = useOwnTeams();
  const [reach, setReach] = useState<keyof typeof REACHES>(saved ? "some" : "all");
  return (
    <>
      <Radios legend="Teams" name="reach" options={REACHES} value={reach} onChange={setReach} />
      {reach === "some" && (
        <fieldset aria-label="Chosen teams" className="grid min-w-0 gap-2.5 sm:grid-cols-3">
          {teams.map(({ id, name }) => (
            <Choice key={id} name="teamIds" value={id} label={name} defaultChecked={saved?.includes(id)} />
          ))}
        </fieldset>
      )}
    </>
  );
}
