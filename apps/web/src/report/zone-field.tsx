import type { ReactNode } from "react";
import { unique } from "remeda";
import { Select } from "../ui/fields.tsx";

export function ownZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export function ZoneField({ name, saved }: { name: string; saved: string }): ReactNode {
  return (
    <Select name={name} label="Time zone" defaultValue={saved}>
      {unique([saved, ownZone(), "UTC", ...Intl.supportedValuesOf("timeZone")]).map((zone) => (
        <option key={zone} value={zone}>
          {zone.replaceAll("_", " ")}
        </option>
      ))}
    </Select>
  );
}
