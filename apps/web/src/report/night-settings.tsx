import { type NightSettings, onTheHour } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { AlarmClock } from "lucide-react";
import { type ReactNode, useState } from "react";
import { range } from "remeda";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Select } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";
import { ZoneField } from "../ui/zone-fields.tsx";
import { REPORT_KEY } from "./queries.ts";

export function NightSettingsButton({ teamId, night }: { teamId: string; night: NightSettings }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const queryClient = useQueryClient();
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      await api.reports.setNight(teamId, {
        hour: Number(values.raw("hour")),
        timeZone: values.raw("timeZone"),
      });
      await queryClient.invalidateQueries({ queryKey: REPORT_KEY });
      setOpen(false);
    },
  });
  return (
    <>
      <Button icon={AlarmClock} onClick={() => setOpen(true)}>
        <span className="max-sm:sr-only">Report hour</span>
      </Button>
      {isOpen && (
        <Dialog
          title="The team's report hour"
          lead="A night ends at this hour, and its report is then sent to the whole team."
          onClose={() => setOpen(false)}
        >
          <Form request={save} onSubmit={save.mutate} confirm="Save">
            <FieldRow>
              <Select name="hour" label="Hour" defaultValue={night.hour}>
                {range(0, 24).map((hour) => (
                  <option key={hour} value={hour}>
                    {onTheHour(hour)}
                  </option>
                ))}
              </Select>
              <ZoneField name="timeZone" saved={night.timeZone} />
            </FieldRow>
          </Form>
        </Dialog>
      )}
    </>
  );
}
