import { NotificationKind, type SentNotification, type TeamWebhook } from "@nightjar/protocol";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { plural } from "../lib/format.ts";
import { useOwnTeams } from "../people/queries.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Choice, Input, Select } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { KIND_WORDS, TestOutcome } from "./shared.tsx";

const REFRESH_MS = 5000;
const STATUS_LOOKS: Record<SentNotification["status"], [word: string, tone: Tone]> = {
  pending: ["Waiting", "warn"],
  sent: ["Sent", "good"],
  failed: ["Failed", "bad"],
  dropped: ["Dropped", "neutral"],
};

function Deliveries({ deliveries }: Pick<TeamWebhook, "deliveries">): ReactNode {
  if (deliveries.length === 0)
    return <Nothing>Nothing has been sent to it yet. Tests are not listed.</Nothing>;
  return (
    <ul aria-label="Recent deliveries" className="divide-y rounded-lg border">
      {deliveries.map(({ id, title, status, attempts, outcome, createdAt }) => (
        <li key={id} className="flex items-start gap-3 px-3 py-2">
          <div className="wrap-anywhere min-w-0 flex-1">
            <p className="text-[0.8125rem]">{title}</p>
            <p className="text-muted text-xs">
              <Ago time={createdAt} />
              {attempts > 1 && ` · ${plural(attempts, "attempt")}`}
              {outcome && ` · ${outcome}`}
            </p>
          </div>
          <Badge tone={STATUS_LOOKS[status][1]}>{STATUS_LOOKS[status][0]}</Badge>
        </li>
      ))}
    </ul>
  );
}

function WebhookForm({ teamId, webhook }: { teamId: string; webhook: TeamWebhook }): ReactNode {
  const { url, kinds, deliveries } = webhook;
  const [secret, setSecret] = useState<string>();
  const [renews, setRenews] = useState(false);
  const [isRemoving, setRemoving] = useState(false);
  const queryClient = useQueryClient();
  const refresh = (): Promise<void> => queryClient.invalidateQueries({ queryKey: ["webhook", teamId] });
  const test = useMutation({ mutationFn: () => api.reports.testTeamWebhook(teamId) });
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      const request = {
        url: values.raw("url"),
        kinds: values.all("kinds") as NotificationKind[],
        newSecret: renews,
      };
      setSecret((await api.reports.saveTeamWebhook(teamId, request)).secret ?? secret);
      setRenews(false);
      test.reset();
      await refresh();
      toast("Saved the webhook");
    },
  });
  async function remove(): Promise<void> {
    await api.reports.removeTeamWebhook(teamId);
    setSecret(undefined);
    test.reset();
    await refresh();
  }
  const actions = (
    <>
      {url && (
        <>
          <Button variant="danger" className="mr-auto" onClick={() => setRemoving(true)}>
            Remove
          </Button>
          <Button busy={test.isPending} onClick={() => test.mutate()}>
            Send a test
          </Button>
        </>
      )}
      <Button type="submit" variant="primary" busy={save.isPending}>
        Save
      </Button>
    </>
  );
  return (
    <>
      <Form request={save} onSubmit={save.mutate} actions={actions}>
        <Input
          name="url"
          label="URL"
          type="url"
          code
          required
          hint="It may be a private address. Redirects are not followed."
          defaultValue={url ?? ""}
        />
        <fieldset className="min-w-0">
          <legend className="mb-1.5 font-medium text-[0.8125rem]">What it is sent</legend>
          <div className="flex flex-wrap gap-x-6 gap-y-2">
            {NotificationKind.options.map((kind) => (
              <Choice
                key={kind}
                name="kinds"
                value={kind}
                label={KIND_WORDS[kind].label}
                defaultChecked={kinds.includes(kind)}
              />
            ))}
          </div>
        </fieldset>
        {url && (
          <Choice
            label="Make a new signing secret"
            hint="The old one stops working at once."
            checked={renews}
            onChange={({ target }) => setRenews(target.checked)}
          />
        )}
      </Form>
      {secret && (
        <Notice tone="accent" title="Copy the signing secret now. It is not shown again.">
          <Copyable what="signing secret" text={secret} />
        </Notice>
      )}
      <TestOutcome test={test} />
      {url && (
        <div className="space-y-2 border-t pt-4">
          <h3 className="font-medium text-[0.8125rem]">Recent deliveries</h3>
          <Deliveries deliveries={deliveries} />
        </div>
      )}
      {isRemoving && (
        <DeleteDialog
          title="Remove the webhook?"
          lead="Its secret and the list of its deliveries go with it."
          labels={{ keep: "Keep it", confirm: "Remove" }}
          onDelete={remove}
          onClose={() => setRemoving(false)}
        />
      )}
    </>
  );
}

export function TeamWebhooks(): ReactNode {
  const teams = useOwnTeams();
  const [teamId = teams[0]?.id ?? "", setTeamId] = useState<string>();
  const webhook = useQuery({
    queryKey: ["webhook", teamId],
    queryFn: () => api.reports.getTeamWebhook(teamId),
    refetchInterval: REFRESH_MS,
  });
  return (
    <Section title="Webhook" lead="A team's notifications as signed JSON, at any hour. Only admins see this.">
      {teams.length > 1 && (
        <Select name="team" label="Team" value={teamId} onChange={({ target }) => setTeamId(target.value)}>
          {teams.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </Select>
      )}
      <Loaded query={webhook}>{(data) => <WebhookForm key={teamId} teamId={teamId} webhook={data} />}</Loaded>
    </Section>
  );
}
