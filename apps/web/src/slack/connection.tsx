import type { SlackConnection, SlackSettings } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Badge, Notice, type Tone } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded } from "../ui/states.tsx";
import { ConnectForm } from "./connect-form.tsx";
import { SLACK_KEY, useRefreshSlack } from "./shared.ts";

const REFRESH_MS = 3000;
const STATE_LOOKS: Record<SlackConnection["state"], [word: string, tone: Tone]> = {
  connected: ["Connected", "good"],
  waiting: ["Waiting for Slack", "warn"],
  failing: ["Not connected", "bad"],
};

function Standing({ workspace, botName, transport, state, trouble }: SlackConnection): ReactNode {
  return (
    <>
      <p className="wrap-anywhere">
        <span className="font-medium">@{botName}</span> in <span className="font-medium">{workspace}</span>,
        through {transport === "socket" ? "Socket Mode" : "the public address"}.
      </p>
      {transport === "http" && state === "waiting" && (
        <Notice tone="accent" title="No signed request has come yet">
          In the app's settings, open Event Subscriptions and press Retry beside the Request URL. If that
          fails, check the signing secret, and that Slack can reach this service.
        </Notice>
      )}
      {trouble && (
        <Notice
          tone={state === "failing" ? "bad" : "warn"}
          title={state === "failing" ? "No socket could be opened. Trying again" : "The latest post failed"}
        >
          {trouble}
        </Notice>
      )}
    </>
  );
}

function ConnectionView({ connection, manifests }: SlackSettings): ReactNode {
  const [doing, setDoing] = useState<"replace" | "disconnect">();
  const refresh = useRefreshSlack();
  const rest = (): void => setDoing(undefined);
  if (!connection || doing === "replace")
    return <ConnectForm connection={connection} manifests={manifests} onDone={rest} />;
  return (
    <>
      <Standing {...connection} />
      <div className="flex flex-wrap justify-between gap-2">
        <Button variant="danger" onClick={() => setDoing("disconnect")}>
          Disconnect
        </Button>
        <Button onClick={() => setDoing("replace")}>Replace tokens</Button>
      </div>
      {doing === "disconnect" && (
        <DeleteDialog
          title="Disconnect Slack?"
          lead="The tokens, everyone's links and the channels' defaults are deleted. Tasks go on, and their threads go silent."
          labels={{ keep: "Keep it", confirm: "Disconnect" }}
          onDelete={() => api.slack.disconnectSlack().then(refresh)}
          onClose={rest}
        />
      )}
    </>
  );
}

export function Connection(): ReactNode {
  const settings = useQuery({
    queryKey: [...SLACK_KEY, "connection"],
    queryFn: () => api.slack.getSlackSettings(),
    refetchInterval: REFRESH_MS,
  });
  const state = settings.data?.connection?.state;
  return (
    <Section
      title="Workspace"
      lead="Nightjar joins one workspace, as an app of your own. Only admins see this."
      action={state && <Badge tone={STATE_LOOKS[state][1]}>{STATE_LOOKS[state][0]}</Badge>}
    >
      <Loaded query={settings}>{(data) => <ConnectionView {...data} />}</Loaded>
    </Section>
  );
}
