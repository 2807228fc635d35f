import { type MyNotifications, NotificationKind } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useCanWrite, useMe } from "../lib/queries.ts";
import { useOwnTeams } from "../people/queries.ts";
import { Choice, Input, Radios } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Section } from "../ui/section.tsx";
import { ownZone, ZoneField } from "../ui/zone-fields.tsx";
import { KIND_WORDS, MINE_KEY } from "./shared.tsx";

const CHANNELS = [
  ["email", "Email"],
  ["browser", "Browser"],
] as const;
const VIEWERS_KINDS: NotificationKind[] = ["ending", "report"];
const TASK_OPTIONS = {
  mine: { label: "Mine", hint: "Those that I start, and those that no member did, such as a token's." },
  all: { label: "Everyone's", hint: "Every task and batch of my teams." },
};

function KindTable({
  choices,
  kinds,
}: Pick<MyNotifications, "choices"> & { kinds: NotificationKind[] }): ReactNode {
  return (
    <table className="w-full">
      <thead>
        <tr className="text-muted text-xs *:pb-1.5 *:font-medium">
          <th className="text-left">Tell me of</th>
          {CHANNELS.map(([channel, label]) => (
            <th key={channel} className="w-14 sm:w-20">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {kinds.map((kind) => (
          <tr key={kind} className="border-t">
            <th scope="row" className="py-2 text-left font-medium text-[0.8125rem]">
              {KIND_WORDS[kind].label}
              <span className="block font-normal text-muted text-xs">{KIND_WORDS[kind].hint}</span>
            </th>
            {CHANNELS.map(([channel]) => (
              <td key={channel}>
                <label className="grid h-10 cursor-pointer place-items-center">
                  <input
                    type="checkbox"
                    name={channel}
                    value={kind}
                    aria-label={`${KIND_WORDS[kind].label} by ${channel}`}
                    defaultChecked={choices[channel].includes(kind)}
                    className="size-4"
                  />
                </label>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Choices({ choices, hasMailServer }: MyNotifications): ReactNode {
  const email = useMe().data?.email;
  const teams = useOwnTeams();
  const kinds = useCanWrite() ? NotificationKind.options : VIEWERS_KINDS;
  const [tasks, setTasks] = useState(choices.tasks);
  const [isQuiet, setQuiet] = useState(choices.quietHours !== null);
  const quiet = choices.quietHours ?? { from: "22:00", until: "07:00", timeZone: ownZone() };
  const queryClient = useQueryClient();
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      // What a viewer is not shown stays as it is, for the day when they are a member.
      const chosen = (channel: "email" | "browser"): NotificationKind[] =>
        NotificationKind.options.filter((kind) =>
          (kinds.includes(kind) ? values.all(channel) : choices[channel]).includes(kind),
        );
      const [from = "", until = "", timeZone = ""] = ["from", "until", "timeZone"].map((key) =>
        values.raw(`quietHours.${key}`),
      );
      await api.reports.chooseNotifications({
        ...{ email: chosen("email"), browser: chosen("browser"), tasks },
        mutedTeams:
          teams.length > 1 ? teams.map(({ id }) => id).filter((id) => !values.all("teams").includes(id)) : [],
        quietHours: isQuiet ? { from, until, timeZone } : null,
      });
      await queryClient.invalidateQueries({ queryKey: MINE_KEY });
      toast("Saved your choices");
    },
  });
  const lead = hasMailServer
    ? `Email goes to ${email}.`
    : "No email is sent until an admin sets a mail server.";
  return (
    <Section title="Your choices" lead={<span className="wrap-anywhere">{lead}</span>}>
      <Form request={save} onSubmit={save.mutate} confirm="Save choices">
        <KindTable choices={choices} kinds={kinds} />
        <Radios legend="Whose tasks" name="tasks" options={TASK_OPTIONS} value={tasks} onChange={setTasks} />
        {teams.length > 1 && (
          <fieldset className="min-w-0">
            <legend className="mb-1.5 font-medium text-[0.8125rem]">From which teams</legend>
            <div className="flex flex-wrap gap-x-6 gap-y-2">
              {teams.map(({ id, name }) => (
                <Choice
                  key={id}
                  name="teams"
                  value={id}
                  label={name}
                  defaultChecked={!choices.mutedTeams.includes(id)}
                />
              ))}
            </div>
          </fieldset>
        )}
        <div className="space-y-3 border-t pt-4">
          <Choice
            label="Quiet hours"
            hint="What comes up is held, and sent as one digest when they end. Approvals wait too, and may expire."
            checked={isQuiet}
            onChange={({ target }) => setQuiet(target.checked)}
          />
          {isQuiet && (
            <div className="grid grid-cols-2 gap-4 max-sm:*:last:col-span-2 sm:grid-cols-[1fr_1fr_2fr]">
              <Input name="quietHours.from" label="From" type="time" required defaultValue={quiet.from} />
              <Input name="quietHours.until" label="Until" type="time" required defaultValue={quiet.until} />
              <ZoneField name="quietHours.timeZone" saved={quiet.timeZone} />
            </div>
          )}
        </div>
      </Form>
    </Section>
  );
}
