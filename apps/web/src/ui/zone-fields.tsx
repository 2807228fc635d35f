import { type ComponentProps, type ReactNode, useId } from "react";
import { unique } from "remeda";
import { Input, Select } from "./fields.tsx";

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

/** For a zone that is typed, with those that the browser knows on offer. */
export function ZoneInput(props: Omit<ComponentProps<typeof Input>, "name" | "label">): ReactNode {
  const listId = useId();
  return (
    <div>
      <Input name="timeZone" label="Time zone" required list={listId} autoComplete="off" {...props} />
      <datalist id={listId}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </div>
  );
}
