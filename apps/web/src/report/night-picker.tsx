import { type Me, type Night, onTheHour } from "@nightjar/protocol";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Input, Select } from "../ui/fields.tsx";

export function nightInWords({ date, hour, timeZone, isOver }: Night): string {
  const day = new Date(date).toLocaleDateString("en", {
    weekday: "long",
    month: "long",
    day: "numeric",
    timeZone: "UTC",
  });
  const end = `${onTheHour(hour)} on ${day} (${timeZone.replaceAll("_", " ")})`;
  return isOver ? `The day and night up to ${end}.` : `So far. This night ends at ${end}.`;
}

interface NightPickerProps {
  teams: Me["teams"];
  teamId: string;
  night: Night | undefined;
  onChange(change: { team?: string; night?: string | null }): void;
}

export function NightPicker({ teams, teamId, night, onChange }: NightPickerProps): ReactNode {
  const step = (label: string, icon: typeof ChevronLeft, date?: string | null): ReactNode => (
    <Button
      icon={icon}
      aria-label={label}
      className="size-9!"
      disabled={!date}
      onClick={() => onChange({ night: date })}
    />
  );
  return (
    <div className="flex flex-wrap items-end gap-3">
      {teams.length > 1 && (
        <div className="w-full sm:w-56">
          <Select
            name="team"
            label="Team"
            value={teamId}
            onChange={({ target }) => onChange({ team: target.value, night: null })}
          >
            {teams.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
        </div>
      )}
      <div className="flex items-end gap-1.5">
        {step("Earlier night", ChevronLeft, night?.earlier)}
        <DateField date={night?.date} onChange={(date) => onChange({ night: date })} />
        {step("Later night", ChevronRight, night?.later)}
      </div>
    </div>
  );
}

/** It keeps what is being typed, such as a year that is not yet whole, and follows the night that is shown. */
function DateField({ date = "", onChange }: { date?: string; onChange(date: string): void }): ReactNode {
  const [typed, setTyped] = useState(date);
  useEffect(() => setTyped(date), [date]);
  return (
    <div className="w-40">
      <Input
        name="night"
        label="Night that ends on"
        hideLabel
        type="date"
        min="2000-01-01"
        max="2999-12-31"
        value={typed}
        onChange={({ target }) => {
          setTyped(target.value);
          if (target.value && target.validity.valid) onChange(target.value);
        }}
      />
    </div>
  );
}
